package selftest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
	"github.com/hoist-gpu/hoist/devices"
)

// DefaultTimeout leaves time to kill a child and report within 30 seconds.
const DefaultTimeout = 27 * time.Second

const interrupted = "the self-test was interrupted"

// Options say what [Run] tests.
type Options struct {
	// Devices selects devices, as in engine.Options.
	Devices string
	// Timeout bounds the time for each device, of which the first shares its own
	// with discovery. A step has a third of it, and a slow one all that is left.
	Timeout time.Duration
	// Hoist goes into the report.
	Hoist Build
	// Text, if set, gets the report as text, a line as each step ends.
	Text io.Writer
}

// Run tests the selected devices in turn. If ctx ends, the steps that are left do
// not run. The error is that of writing the text: [Report.Err] has the verdict.
func Run(ctx context.Context, opts Options) (*Report, error) {
	report := &Report{Version: FormatVersion, Hoist: opts.Hoist, Absent: map[string]string{}, Devices: []DeviceReport{}}
	text := &printer{w: cmp.Or(opts.Text, io.Discard)}
	text.heading(opts.Hoist)
	deadline := time.Now().Add(opts.Timeout)
	found := report.discover(ctx, opts)
	text.discovery(report)
	report.Passed = report.Discovery.Status == Passed
	for _, info := range found {
		text.device(info)
		run := deviceRun{id: info.ID, deadline: deadline, stepLimit: opts.Timeout / 3, unmet: map[string]string{}}
		d := DeviceReport{Device: info, Passed: true}
		for _, step := range plan {
			result := run.step(ctx, step)
			text.result(result)
			d.Steps = append(d.Steps, result)
			d.Passed = d.Passed && result.Status == Passed
		}
		run.dropChild()
		report.Devices = append(report.Devices, d)
		report.Passed = report.Passed && d.Passed
		report.GPUTested = report.GPUTested || info.Type != devices.CPU
		deadline = time.Now().Add(opts.Timeout)
	}
	text.verdict(report)
	return report, text.err
}

// discover has a child list the devices.
func (r *Report) discover(ctx context.Context, opts Options) []devices.Info {
	child, err := startProcess()
	if err != nil {
		r.Discovery = notStarted(discover, err)
		return nil
	}
	defer child.kill()
	result, a := child.ask(ctx, request{Step: discover, Device: opts.Devices, Limit: opts.Timeout})
	r.Discovery = result
	if a.Absent != nil {
		r.Absent = a.Absent
	}
	return a.Devices
}

func notStarted(step string, err error) Result {
	return Result{Name: step, Status: Failed, Error: fmt.Sprintf("cannot start a process for the step: %v", err)}
}

// deviceRun takes one device through the plan, in as many children as that needs.
type deviceRun struct {
	id        string
	deadline  time.Time
	stepLimit time.Duration

	// child is nil at first, and after one has crashed, hung or lost the device.
	child *process
	// passed names the steps that the present child has passed.
	passed []string
	// dropped says that there has been an earlier child.
	dropped bool
	// unmet says, for each step that did not pass, why those that need it cannot run.
	unmet map[string]string
}

// step runs a step if it can, after any that it needs and the present child has not done.
func (d *deviceRun) step(ctx context.Context, step steps.Step) Result {
	if why := d.obstacle(ctx, step); why != "" {
		return Result{Name: step.Name, Status: Skipped, Error: why}
	}
	for _, need := range step.Needs {
		if slices.Contains(d.passed, need) {
			continue
		}
		again := d.ask(ctx, stepNamed(need))
		if again.Status != Passed {
			why := fmt.Sprintf("in a new process, %s %s: %s", need, again.Status, again.Error)
			return Result{Name: step.Name, Status: Skipped, Error: why, Output: again.Output}
		}
	}
	return d.ask(ctx, step)
}

// obstacle says why a step cannot run, or returns "".
func (d *deviceRun) obstacle(ctx context.Context, step steps.Step) string {
	if ctx.Err() != nil {
		return interrupted
	}
	for _, need := range step.Needs {
		if why := d.unmet[need]; why != "" {
			return why
		}
	}
	// A new child that began with less than one step's time could seem to hang for that reason alone.
	left := time.Until(d.deadline)
	if left <= 0 || d.child == nil && d.dropped && left < d.stepLimit {
		return "the device's time ran out"
	}
	return ""
}

// ask runs one step, in a new child if there is none.
func (d *deviceRun) ask(ctx context.Context, step steps.Step) Result {
	result := d.send(ctx, step)
	if result.Status == Passed {
		d.passed = append(d.passed, step.Name)
	} else {
		d.unmet[step.Name] = fmt.Sprintf("it needs %s, which did not pass", step.Name)
	}
	if d.child != nil && d.child.killed {
		d.dropChild()
	}
	return result
}

func (d *deviceRun) send(ctx context.Context, step steps.Step) Result {
	if d.child == nil {
		child, err := startProcess()
		if err != nil {
			return notStarted(step.Name, err)
		}
		d.child = child
	}
	limit := max(0, time.Until(d.deadline))
	if !step.Slow {
		limit = min(limit, d.stepLimit)
	}
	result, _ := d.child.ask(ctx, request{Step: step.Name, Device: d.id, Limit: limit})
	return result
}

func (d *deviceRun) dropChild() {
	if d.child != nil {
		d.child.kill()
	}
	d.child = nil
	d.passed = nil
	d.dropped = true
}
