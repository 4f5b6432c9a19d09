package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/bench"
)

func benchCommand(common *commonFlags) *cobra.Command {
	var opts bench.Options
	var asJSON bool
	var baselines []string
	c := &cobra.Command{
		Use:   "bench",
		Short: "Measure launch latency and throughput on the first device",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			for _, text := range baselines {
				name, command, ok := strings.Cut(text, "=")
				if !ok {
					return fmt.Errorf("--baseline %q: want NAME=COMMAND", text)
				}
				opts.Baselines = append(opts.Baselines, bench.Baseline{Name: name, Command: strings.Fields(command)})
			}
			eng, err := common.open()
			if err != nil {
				return err
			}
			defer eng.Close()
			opts.Progress = func(done, total int, name string) { fmt.Fprintf(c.ErrOrStderr(), "[%d/%d] %s\n", done+1, total, name) }
			report, err := bench.Run(c.Context(), eng, opts)
			if report == nil {
				return err
			}
			if asJSON {
				return errors.Join(err, report.WriteJSON(c.OutOrStdout()))
			}
			return errors.Join(err, report.WriteTable(c.OutOrStdout()))
		},
	}
	flags := c.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&opts.Cases, "cases", "", "run only the cases that match this regular expression")
	flags.IntVar(&opts.Samples, "samples", 0, "samples of each case (default 15)")
	flags.DurationVar(&opts.SampleTime, "sample-time", 0, "about how long a sample takes (default 20ms)")
	flags.BoolVar(&opts.Unverified, "unverified", false, "do not check results, for a driver that executes nothing")
	flags.StringArrayVar(&baselines, "baseline", nil, "compare with a program, as NAME=COMMAND (bench/run supplies these)")
	return c
}
