// Hoist lists and tests devices, inspects, packs and runs kernel images, compiles
// Go kernels, and measures launch latency.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest"
	"github.com/hoist-gpu/hoist/engine"
)

func main() {
	selftest.ServeIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	// A second interrupt ends the process, even while a kernel keeps the engine from closing.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs a command line, and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var common commonFlags
	root := &cobra.Command{
		Use:           "hoist",
		Short:         "Run GPU kernels from Go, with no cgo and no SDK",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&common.device, "device", "",
		"devices to use, as in HOIST_DEVICE: levelzero, cuda or host, each with an optional :N")
	root.AddCommand(devicesCommand(&common), inspectCommand(), packCommand(), runCommand(&common), benchCommand(&common), genCommand())
	root.AddCommand(selftestCommand(&common), versionCommand())
	root.SetArgs(commandFirst(root, args))
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(stderr, "hoist:", err)
		return 1
	}
	return 0
}

// commandFirst moves the command's name ahead of any flags. Cobra looks for it
// before it knows which of them take a value, and would take it for one.
func commandFirst(root *cobra.Command, args []string) []string {
	for _, c := range root.Commands() {
		c.InheritedFlags() // merges them into c.Flags
	}
	for i, arg := range args {
		for _, c := range root.Commands() {
			if c.Name() == arg && onlyFlags(c, args[:i]) {
				return append(append([]string{arg}, args[:i]...), args[i+1:]...)
			}
		}
	}
	return append([]string{}, args...) // cobra takes nil to mean os.Args
}

// onlyFlags reports whether args are all flags of c, with their values.
func onlyFlags(c *cobra.Command, args []string) bool {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if len(arg) < 2 || arg[0] != '-' {
			return false
		}
		flag := c.Flags().Lookup(arg[2:])
		if arg[1] != '-' && len(arg) == 2 {
			flag = c.Flags().ShorthandLookup(arg[1:])
		}
		if flag != nil && flag.NoOptDefVal == "" {
			if i++; i == len(args) {
				return false
			}
		}
	}
	return true
}

type commonFlags struct{ device string }

func (f *commonFlags) open() (*engine.Engine, error) {
	return engine.Open(engine.Options{Devices: f.device})
}

func printJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(v)
}
