package selftest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// FormatVersion is that of a [Report] in JSON. It rises when a field changes or goes.
const FormatVersion = 1

// Report is the outcome of a self-test. docs/reference/selftest.md promises its JSON.
type Report struct {
	Version int   `json:"version"`
	Hoist   Build `json:"hoist"`
	// Passed says that every step passed on every device that was found.
	Passed bool `json:"passed"`
	// GPUTested says that a step ran on a GPU, whether it passed or not.
	GPUTested bool   `json:"gpuTested"`
	Discovery Result `json:"discovery"`
	// Absent says why a back end has no device.
	Absent  map[string]string `json:"absent"`
	Devices []DeviceReport    `json:"devices"`
}

// Build describes the executable.
type Build struct {
	// Version is that of Hoist's module, or else the revision of its checkout.
	Version string   `json:"version"`
	Go      string   `json:"go"`
	OS      string   `json:"os"`
	Arch    string   `json:"arch"`
	Tags    []string `json:"tags,omitempty"`
}

// String returns the line that hoist version prints.
func (b Build) String() string {
	line := fmt.Sprintf("hoist %s %s %s/%s", b.Version, b.Go, b.OS, b.Arch)
	if len(b.Tags) > 0 {
		line += " tags=" + strings.Join(b.Tags, ",")
	}
	return line
}

// DeviceReport has a result for every step on one device, whether it ran or not.
type DeviceReport struct {
	Device devices.Info `json:"device"`
	Passed bool         `json:"passed"`
	Steps  []Result     `json:"steps"`
}

// begun reports whether any step ran.
func (d DeviceReport) begun() bool {
	return slices.ContainsFunc(d.Steps, func(r Result) bool { return r.Status != Skipped })
}

// Result is the outcome of one step.
type Result struct {
	Name   string        `json:"name"`
	Status Status        `json:"status"`
	Time   time.Duration `json:"time"`
	// Error says why the step did not pass.
	Error string `json:"error,omitempty"`
	// Output is the end of what the child printed meanwhile, such as a warning or the cause of a crash.
	Output string `json:"output,omitempty"`
}

// Status says how a step ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"  // It got an error or a wrong value.
	Crashed Status = "crashed" // Its process ended.
	Hung    Status = "hung"    // Its deadline passed.
	Skipped Status = "skipped" // It was not begun, or was interrupted.
)
