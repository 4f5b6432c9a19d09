package selftest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
)

// Err is nil if the self-test passed, and otherwise names the steps that did not.
func (r *Report) Err() error {
	if r.Passed {
		return nil
	}
	var parts []string
	if r.Discovery.Status != Passed {
		parts = append(parts, fmt.Sprintf("%s %s: %s", r.Discovery.Name, r.Discovery.Status, r.Discovery.Error))
	}
	for _, d := range r.Devices {
		if !d.Passed {
			parts = append(parts, fmt.Sprintf("on %s, %s", d.Device.ID, summary(d.Steps)))
		}
	}
	return errors.New("the self-test did not pass: " + strings.Join(parts, "; "))
}

// OnlyCPU says in lines of text that only the CPU was tested, and why, so that
// nobody takes its pass for a GPU's. It is empty if there was a GPU, or no device.
func (r *Report) OnlyCPU() string {
	isGPU := func(d DeviceReport) bool { return d.Device.Type != devices.CPU }
	if len(r.Devices) == 0 || slices.ContainsFunc(r.Devices, isGPU) {
		return ""
	}
	if len(r.Absent) == 0 {
		return "Only the CPU was tested, because --device or HOIST_DEVICE selects no GPU.\n"
	}
	text := "Only the CPU was tested, because no GPU was found:\n"
	for _, why := range r.absences() {
		text += "  " + why + "\n"
	}
	return text
}

// absences returns the reasons in Absent, each of which names its back end, in a fixed order.
func (r *Report) absences() []string { return slices.Sorted(maps.Values(r.Absent)) }

// summary names the first step that went wrong, and counts the others that did not pass.
func summary(results []Result) string {
	var wrong, notRun []Result
	for _, r := range results {
		switch r.Status {
		case Passed:
		case Skipped:
			notRun = append(notRun, r)
		default:
			wrong = append(wrong, r)
		}
	}
	if len(wrong) == 0 {
		return fmt.Sprintf("%d of %d steps did not run: %s", len(notRun), len(results), notRun[0].Error)
	}
	text := fmt.Sprintf("%s %s", wrong[0].Name, wrong[0].Status)
	if len(wrong) > 1 {
		text += fmt.Sprintf(", %d more went wrong", len(wrong)-1)
	}
	if len(notRun) > 0 {
		text += fmt.Sprintf(", %d did not run", len(notRun))
	}
	return text
}
