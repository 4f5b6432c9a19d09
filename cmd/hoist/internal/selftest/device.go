package selftest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
	"github.com/hoist-gpu/hoist/devices"
)

// These are reasons to skip a step.
const (
	interrupted = "the self-test was interrupted"
	outOfTime   = "too little time was left"
)

// deviceRun takes one device through the plan, in as many children as that needs.
type deviceRun struct {
	id     string
	budget *budget

	// child is nil at first, and after one has crashed, hung or lost the device.
	child *process
	// passed names the steps that the present child has passed.
	passed []string
	// replaced says that there has been an earlier child.
	replaced bool
	// unmet says, for each step that did not pass, why those that need it cannot run.
	unmet map[string]string
}

func testDevice(ctx context.Context, info devices.Info, budget *budget, text *printer) DeviceReport {
	text.device(info)
	run := deviceRun{id: info.ID, budget: budget, unmet: map[string]string{}}
	defer run.dropChild()
	report := DeviceReport{Device: info, Passed: true}
	for _, step := range plan {
		result := run.step(ctx, step)
		text.result(result)
		report.Steps = append(report.Steps, result)
		report.Passed = report.Passed && result.Status == Passed
	}
	return report
}

// step runs a step if it can, after any that it needs and the present child has not done.
func (d *deviceRun) step(ctx context.Context, step steps.Step) Result {
	for _, need := range step.Needs {
		if why := d.unmet[need]; why != "" {
			return skipped(step.Name, why)
		}
	}
	for _, need := range step.Needs {
		if slices.Contains(d.passed, need) {
			continue
		}
		again := d.attempt(ctx, stepNamed(need))
		if again.Status == Skipped {
			return skipped(step.Name, again.Error)
		}
		if again.Status != Passed {
			again.Name = step.Name
			again.Error = fmt.Sprintf("while %s was repeated in a new process: %s", need, again.Error)
			return again
		}
	}
	return d.attempt(ctx, step)
}

// attempt runs one step, and notes what its result means for later ones.
func (d *deviceRun) attempt(ctx context.Context, step steps.Step) Result {
	result := d.send(ctx, step)
	switch result.Status {
	case Passed:
		d.passed = append(d.passed, step.Name)
	case Skipped:
		d.unmet[step.Name] = result.Error
	default:
		d.unmet[step.Name] = fmt.Sprintf("it needs %s, which did not pass", step.Name)
	}
	if result.Status == Hung {
		d.budget.noteHang()
	}
	if d.child != nil && d.child.killed {
		d.dropChild()
	}
	return result
}

// send gives a step to the child, which it starts if there is none.
func (d *deviceRun) send(ctx context.Context, step steps.Step) Result {
	if ctx.Err() != nil {
		return skipped(step.Name, interrupted)
	}
	limit := d.budget.limit(time.Now(), step.Slow, d.replaced)
	if limit == 0 {
		return skipped(step.Name, outOfTime)
	}
	if d.child == nil {
		child, err := startProcess()
		if err != nil {
			return notStarted(step.Name, err)
		}
		d.child = child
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
	d.replaced = true
}

func skipped(step, why string) Result { return Result{Name: step, Status: Skipped, Error: why} }

func notStarted(step string, err error) Result {
	return Result{Name: step, Status: Failed, Error: fmt.Sprintf("cannot start a process for the step: %v", err)}
}
