package selftest

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
)

// printer writes a report as text while it is made, and keeps the first error.
type printer struct {
	w   io.Writer
	err error
}

func (p *printer) printf(format string, args ...any) {
	if p.err == nil {
		_, p.err = fmt.Fprintf(p.w, format, args...)
	}
}

func (p *printer) heading(b Build) { p.printf("%s\n\n", b) }

func (p *printer) discovery(r *Report) {
	p.result(r.Discovery)
	if r.Discovery.Status == Crashed || r.Discovery.Status == Hung {
		p.indented("", "To try one back end alone, use --device.")
	}
	for _, why := range r.absences() {
		p.indented("", why)
	}
}

func (p *printer) device(d devices.Info) {
	p.printf("\n%s: %s (%s, %s)\n", d.ID, d.Name, d.Type, cmp.Or(d.Arch, "unknown architecture"))
	driver := d.Driver
	if d.API != "" {
		driver += ", API " + d.API
	}
	p.printf("  driver: %s\n", driver)
	p.printf("  fast paths: %s\n", cmp.Or(strings.Join(d.FastPaths, ", "), "none"))
}

func (p *printer) result(r Result) {
	if r.Status == Skipped {
		p.printf("  %-15s %-7s  %s\n", r.Name, r.Status, r.Error)
	} else {
		status := string(r.Status)
		if r.Status != Passed {
			status = strings.ToUpper(status)
		}
		p.printf("  %-15s %-7s %9.1f ms\n", r.Name, status, r.Time.Seconds()*1000)
		p.indented("", r.Error)
	}
	p.indented("| ", r.Output)
}

func (p *printer) indented(mark, text string) {
	for line := range strings.Lines(text) {
		p.printf("    %s%s\n", mark, strings.TrimSuffix(line, "\n"))
	}
}

func (p *printer) verdict(r *Report) {
	p.printf("\n")
	for _, d := range r.Devices {
		switch {
		case d.Passed:
			p.printf("%s passed\n", d.Device.ID)
		case d.begun():
			p.printf("%s FAILED: %s\n", d.Device.ID, summary(d.Steps))
		default:
			p.printf("%s was NOT TESTED: %s\n", d.Device.ID, d.Steps[0].Error)
		}
	}
	if len(r.Devices) == 0 {
		p.printf("No device was tested.\n")
	}
	p.printf("%s", r.OnlyCPU())
}
