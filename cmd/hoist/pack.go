package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/images"
)

func packCommand() *cobra.Command {
	var name string
	c := &cobra.Command{
		Use:     "pack -o OUT FILE...",
		Short:   "Put the images of several files in one, in LLVM's offload-binary format",
		Example: "  hoist pack -o saxpy.hoist saxpy.spv saxpy.ptx",
		Args:    wantArgs(1, true),
		RunE: func(c *cobra.Command, paths []string) error {
			if name == "" {
				return errors.New("pack needs -o OUT, the file to write")
			}
			out, err := newOutput(name)
			if err != nil {
				return err
			}
			all, err := readToPack(paths, func(path, what string) {
				fmt.Fprintf(c.ErrOrStderr(), "hoist: %s: left out %s\n", path, what)
			})
			if err != nil {
				return err
			}
			if out.data, err = images.Pack(all...); err != nil {
				return err
			}
			return writeOutputs(c.OutOrStdout(), out)
		},
	}
	c.Flags().StringVarP(&name, "output", "o", "", "the file to write, which may be one of the inputs")
	return c
}

// wantArgs answers a wrong number of words with the command's usage.
func wantArgs(n int, orMore bool) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < n || len(args) > n && !orMore {
			return fmt.Errorf("usage: hoist %s", c.Use)
		}
		return nil
	}
}
