package selftest

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// Options say what [Run] tests.
type Options struct {
	// Devices selects devices, as in engine.Options.
	Devices string
	// Timeout bounds the time for each device. The default is [DefaultTimeout].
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
	budget := newBudget(cmp.Or(opts.Timeout, DefaultTimeout), time.Now())
	found := report.discover(ctx, opts.Devices, budget)
	text.discovery(report)
	for _, info := range found {
		report.add(testDevice(ctx, info, budget, text))
		budget.nextDevice(time.Now())
	}
	text.verdict(report)
	return report, text.err
}

// discover has a child list the devices.
func (r *Report) discover(ctx context.Context, selection string, budget *budget) []devices.Info {
	child, err := startProcess()
	if err != nil {
		r.Discovery = notStarted(discover, err)
		return nil
	}
	defer child.kill()
	result, a := child.ask(ctx, request{Step: discover, Device: selection, Limit: 2 * budget.share()})
	r.Discovery = result
	r.Passed = result.Status == Passed
	if a.Absent != nil {
		r.Absent = a.Absent
	}
	return a.Devices
}

func (r *Report) add(d DeviceReport) {
	r.Devices = append(r.Devices, d)
	r.Passed = r.Passed && d.Passed
	if d.Device.Type != devices.CPU && d.begun() {
		r.GPUTested = true
	}
}
