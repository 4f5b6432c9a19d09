// Package bench measures what Hoist costs on a device, and checks that the
// measured work was done. The command "hoist bench" runs it.
//
// Each case is warmed up, and then timed in samples of many operations. A
// baseline's samples alternate with Hoist's, so that both meet the same machine.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
)

// Options say what to measure, and for how long.
type Options struct {
	// Device is one of the engine's. The default is its first.
	Device devices.Device
	// Cases is a regular expression that selects cases by name. Empty selects all.
	Cases string
	// Samples is their number for each case, by default 15 and at most a million.
	Samples int
	// SampleTime is about how long one takes, by default 20 ms. A case's
	// samples together may take at most an hour.
	SampleTime time.Duration
	// Workload, if set, is launched in place of the built-in kernel, and the
	// cases that need kernels of their own are left out.
	Workload *Workload
	// Baselines are other programs to compare with.
	Baselines []Baseline
	// Unverified skips checking the results, for a driver that executes nothing.
	Unverified bool
	// Progress, if set, is called before each case.
	Progress func(done, total int, name string)
}

// Workload is a launch to measure.
type Workload struct {
	Kernel *kernels.Kernel
	Grid   kernels.Grid
	Args   []any
	// Verify, if set, is called after each case, with the device idle. It gets
	// the number of launches since the last call.
	Verify func(ctx context.Context, launches int) error
}

// benchCase is one thing to measure.
type benchCase struct {
	name string
	// what says what one operation is.
	what string
	// bytes is what an operation moves, if that is its point.
	bytes int64
	// anyKernel reports that it launches the workload, and no other kernel.
	anyKernel bool
	// applies, if set, says whether it makes sense on a device.
	applies func(devices.Info) bool
	// unit, if set, is what the number of operations must be a multiple of.
	unit int
	// samples, if set, bounds their number, for a case that is slow.
	samples int
	prepare func(*rig) (operation, error)
}

// operation does something n times, and waits until all that has finished.
type operation func(n int) error

func allCases() []benchCase {
	var all []benchCase
	for _, group := range []func() []benchCase{launchCases, waitingCases, graphCases, memoryCases, foreignCases, jobCases, batcherCases, computeCases} {
		all = append(all, group()...)
	}
	return all
}

// Run measures the selected cases. If one fails, it returns the error with the
// results so far.
func Run(ctx context.Context, eng *engine.Engine, opts Options) (_ *Report, err error) {
	if err := opts.settleSamples(); err != nil {
		return nil, err
	}
	program, err := eng.LoadSource(source)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	if opts.Device == nil {
		opts.Device = eng.Devices()[0]
	}
	cases, err := selectCases(&opts)
	if err != nil {
		return nil, err
	}
	report := newReport(&opts)
	rivals, err := startBaselines(ctx, &opts)
	defer func() {
		// A baseline checks its work as it ends.
		if failure := rivals.stop(); failure != nil {
			report.Verified, err = false, errors.Join(err, failure)
		}
	}()
	if err != nil {
		return nil, err
	}
	for i, c := range cases {
		if opts.Progress != nil {
			opts.Progress(i, len(cases), c.name)
		}
		r := &rig{ctx: ctx, opts: &opts, eng: eng, dev: opts.Device, program: program}
		result, err := measure(r, c, rivals)
		if err = errors.Join(err, r.close()); err != nil {
			return report, fmt.Errorf("%s: %w", c.name, err)
		}
		report.Results = append(report.Results, result)
	}
	return report, nil
}

func selectCases(opts *Options) (selected []benchCase, err error) {
	pattern, err := regexp.Compile(opts.Cases)
	if err != nil {
		return nil, fmt.Errorf("%w: cases: %w", devices.ErrBadArgument, err)
	}
	var names []string
	for _, c := range allCases() {
		if c.applies != nil && !c.applies(opts.Device.Info()) || opts.Workload != nil && !c.anyKernel {
			continue
		}
		if names = append(names, c.name); pattern.MatchString(c.name) {
			selected = append(selected, c)
		}
	}
	if len(selected) == 0 {
		return nil, fmt.Errorf("%w: %q matches none of the cases %v", devices.ErrBadArgument, opts.Cases, names)
	}
	return selected, nil
}

func measure(r *rig, c benchCase, rivals baselines) (Result, error) {
	op, err := c.prepare(r)
	if err != nil {
		return Result{}, err
	}
	unit := max(1, c.unit)
	n, err := calibrate(r, op, unit)
	if err != nil {
		return Result{}, err
	}
	result := Result{Name: c.name, What: c.what, Bytes: c.bytes, Operations: n}
	if result.Baselines, err = rivals.warmUp(c.name, n, unit, r.opts.overlong()); err != nil {
		return Result{}, err
	}
	samples := min(r.opts.Samples, cmp.Or(c.samples, r.opts.Samples))
	r.laps = make([]float64, 0, min(n*samples, maxLaps))
	byHand := Comparison{Name: r.byHand.name}
	if r.byHand.op != nil {
		if _, err := r.time(r.byHand.op, n); err != nil {
			return Result{}, err
		}
	}
	var before, after runtime.MemStats
	var mallocs uint64
	for range samples {
		runtime.ReadMemStats(&before)
		took, err := r.time(op, n)
		runtime.ReadMemStats(&after)
		if err == nil {
			err = rivals.sample(c.name, result.Baselines)
		}
		if err != nil {
			return Result{}, err
		}
		result.Samples = append(result.Samples, float64(took)/float64(n))
		mallocs += after.Mallocs - before.Mallocs
		if r.byHand.op != nil {
			if took, err = r.time(r.byHand.op, n); err != nil {
				return Result{}, err
			}
			byHand.Samples = append(byHand.Samples, float64(took)/float64(n))
		}
	}
	if r.byHand.op != nil {
		result.Baselines = append(result.Baselines, byHand)
	}
	result.Allocs = float64(mallocs) / float64(n*samples)
	result.summarize(r.laps)
	return result, r.verify()
}
