package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func runCommand(common *commonFlags) *cobra.Command {
	var items, group string
	c := &cobra.Command{
		Use:   "run FILE KERNEL --items N [--group N] ARG...",
		Short: "Run one kernel, and print its device time",
		Long: `Run one kernel on the first device that can, and print its device time.

KERNEL is a symbol, or a C++ name such as halve, 'fx::bump<4>' or 'scale(float*)'.

Each ARG is one of:
  i32:-5, u8:0xff, f64:2.5   a number: ` + numberTypes + `
  bytes:HEX                  a struct or vector, with its padding
  local:BYTES                group-local memory
  in:FILE                    a buffer that is read from a file of raw little-endian data
  inout:FILE                 the same, written back afterwards
  out:FILE:BYTES             a buffer of zeros, written afterwards
  null                       a null pointer

Files are written only if the kernel succeeds.`,
		Example: "  hoist run saxpy.hoist saxpy --items 1000 f32:2 in:x.bin inout:y.bin i32:1000",
		Args:    wantArgs(2, true),
		RunE: func(c *cobra.Command, words []string) error {
			if !c.Flags().Changed("items") {
				return errors.New("run needs --items N, NxM or NxMxK, the number of work-items")
			}
			extent, err := parseExtent("--items", items, 0)
			if err != nil {
				return err
			}
			grid := kernels.Over(extent...)
			if c.Flags().Changed("group") {
				if extent, err = parseExtent("--group", group, 1); err != nil {
					return err
				}
				grid = grid.Group(extent...)
			}
			return run(c, common, words[0], words[1], grid, words[2:])
		},
	}
	c.Flags().StringVar(&items, "items", "", "work-items, as N, NxM or NxMxK; rounded up to whole groups")
	c.Flags().StringVar(&group, "group", "", "items in a work-group, in the same form (default: chosen for the kernel)")
	return c
}

// mostItems bounds a grid that a device would accept along each axis, and then never finish.
const mostItems = 1 << 48

func parseExtent(flag, text string, least int) (extent []int, err error) {
	items := 1.0
	for part := range strings.SplitSeq(strings.ToLower(text), "x") {
		n, err := strconv.Atoi(part)
		// To take 0x100 for an empty grid would be to do nothing, silently.
		if err != nil || n < least || len(extent) == 3 || slices.Equal(extent, []int{0}) {
			return nil, fmt.Errorf("%s %q: want N, NxM or NxMxK, in decimal whole numbers from %d up", flag, text, least)
		}
		extent = append(extent, n)
		items *= float64(n)
	}
	if items > mostItems {
		return nil, fmt.Errorf("%s %q: %.3g items are more than the limit of 2^48", flag, text, items)
	}
	return extent, nil
}

func run(c *cobra.Command, common *commonFlags, path, name string, grid kernels.Grid, words []string) error {
	data, file, err := readImages(path)
	if err != nil {
		return err
	}
	symbol, err := findKernel(c, file, name)
	if err != nil {
		return err
	}
	args, err := parseArguments(words, formsOf(file, symbol))
	if err != nil {
		return err
	}
	eng, err := common.open()
	if err != nil {
		return err
	}
	// After an interrupt, this does not wait for a kernel that may never end.
	defer func() { _ = eng.Shutdown(c.Context()) }()
	program, err := eng.Load(data)
	if err != nil {
		return err
	}
	kernel, err := program.Kernel(symbol)
	if err != nil {
		return err
	}
	dev, err := buildOnFirst(eng, kernel)
	if err != nil {
		return err
	}
	fmt.Fprintln(c.ErrOrStderr(), "running on", dev)
	elapsed, err := launch(c.Context(), dev, kernel, grid, args)
	if err != nil {
		return err
	}
	var outputs []*output
	report := c.OutOrStdout()
	for _, arg := range args {
		if arg.output != nil {
			if outputs = append(outputs, arg.output); arg.output.isStdout {
				report = c.ErrOrStderr() // text would spoil the data
			}
		}
	}
	if err := writeOutputs(c.OutOrStdout(), outputs...); err != nil {
		return err
	}
	_, err = fmt.Fprintf(report, "%s: %.3f µs\n", name, float64(elapsed)/float64(time.Microsecond))
	return err
}

// formsOf returns a kernel as each image that has it describes it.
func formsOf(file *images.File, name string) (forms []images.Kernel) {
	for _, image := range file.Images {
		if i := slices.IndexFunc(image.Kernels, func(k images.Kernel) bool { return k.Name == name }); i >= 0 {
			forms = append(forms, image.Kernels[i])
		}
	}
	return forms
}

// buildOnFirst builds a kernel for the first device that has an image of it.
// An image that then fails to build is an error, and no reason to go on.
func buildOnFirst(eng *engine.Engine, kernel *kernels.Kernel) (devices.Device, error) {
	var reasons []error
	for _, dev := range eng.Devices() {
		_, err := kernel.Limits(dev)
		if !errors.Is(err, devices.ErrNoImage) {
			return dev, err
		}
		reasons = append(reasons, err)
	}
	if len(eng.Absent()) > 0 {
		reasons = append(reasons, errors.New(`"hoist devices -v" says why a GPU was not found`))
	}
	return nil, errors.Join(reasons...)
}

// launch runs a kernel that is built, and fills the arguments' outputs.
func launch(ctx context.Context, dev devices.Device, kernel *kernels.Kernel, grid kernels.Grid, args []*argument) (time.Duration, error) {
	for _, arg := range args {
		if err := checkBuffer(arg, dev.Info().MaxAlloc); err != nil {
			return 0, arg.failed(err)
		}
	}
	s, err := queue.NewStream(dev)
	if err != nil {
		return 0, err
	}
	values := make([]any, len(args))
	for i, arg := range args {
		if arg.class == bufferClass && (arg.input != "" || arg.output != nil) {
			if arg.value, err = upload(s, arg); err != nil {
				return 0, arg.failed(err)
			}
		}
		values[i] = arg.value
	}
	// An empty grid has the arguments' types checked now, outside the timed span.
	if err := s.Launch(kernel, kernels.Over(0), values...); err != nil {
		return 0, err
	}
	if err := s.Sync(ctx); err != nil {
		return 0, err
	}
	start, err := s.RecordTimed()
	if err != nil {
		return 0, err
	}
	if err := s.Launch(kernel, grid, values...); err != nil {
		return 0, err
	}
	end, err := s.RecordTimed()
	if err != nil {
		return 0, err
	}
	// A download may wait for the kernel, and could not be interrupted.
	if err := s.Sync(ctx); err != nil {
		return 0, err
	}
	for _, arg := range args {
		if buffer, ok := arg.value.(memory.Buffer[byte]); ok && arg.output != nil {
			if err := queue.Download(s, arg.output.data, buffer); err != nil {
				return 0, arg.failed(err)
			}
		}
	}
	if err := s.Sync(ctx); err != nil {
		return 0, err
	}
	return queue.Elapsed(start, end)
}
