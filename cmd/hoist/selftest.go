package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest"
)

func selftestCommand(common *commonFlags) *cobra.Command {
	var asJSON bool
	var opts selftest.Options
	c := &cobra.Command{
		Use:   "selftest",
		Short: "Test that each device works, and print a report",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if opts.Timeout <= 0 {
				return fmt.Errorf("--timeout is %v: want a positive time, such as 2m", opts.Timeout)
			}
			opts.Devices = common.device
			opts.Hoist = thisBuild()
			if !asJSON {
				opts.Text = c.OutOrStdout()
			}
			report, err := selftest.Run(c.Context(), opts)
			if err != nil {
				return err
			}
			if asJSON {
				if err := printJSON(c.OutOrStdout(), report); err != nil {
					return err
				}
				fmt.Fprint(c.ErrOrStderr(), report.OnlyCPU())
			}
			return report.Err()
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	c.Flags().DurationVar(&opts.Timeout, "timeout", selftest.DefaultTimeout, "the most time for each device")
	return c
}
