package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// table prints each line as soon as it is known.
type table struct {
	out        io.Writer
	withQueued bool
	// targets counts those that were compared.
	targets, missed int
}

func (t *table) printHead(info devices.Info, libraries []string) {
	fmt.Fprintf(t.out, "%s, %s, compute units: %d\n", info.ID, info.Name, info.ComputeUnits)
	for _, line := range libraries {
		fmt.Fprintln(t.out, line)
	}
	if t.withQueued {
		fmt.Fprintf(t.out, "Medians of %d, in µs by device events. The targets are for a call on an idle device, and the last columns for a queue of calls.\n\n", runsOnGPU)
	} else {
		fmt.Fprintf(t.out, "Medians of %d, in µs.\n\n", runsOnCPU)
	}
	t.printLine("work", "baseline", "algo", "baseline", "ratio", "target", "", "algo", "baseline", "ratio")
}

// printRow leaves out a time that is zero, and the ratios that need it.
func (t *table) printRow(r row, own times, b baseline, theirs times) {
	target, mark := "", ""
	if b.target > 0 {
		target = fmt.Sprintf("%.2f", b.target)
	}
	if b.target > 0 && theirs.alone > 0 {
		t.targets++
		if float64(own.alone) > b.target*float64(theirs.alone) {
			t.missed++
			mark = "missed"
		}
	}
	t.printLine(r.name(), b.name, microseconds(own.alone), microseconds(theirs.alone), ratio(own.alone, theirs.alone), target, mark,
		microseconds(own.queued), microseconds(theirs.queued), ratio(own.queued, theirs.queued))
}

func (t *table) printFailure(r row) { fmt.Fprintf(t.out, "%-44s FAILED\n", r.name()) }

func (t *table) printFoot() {
	if t.targets > 0 {
		fmt.Fprintf(t.out, "\n%d of %d targets are met.\n", t.targets-t.missed, t.targets)
	}
}

func (t *table) printLine(cells ...any) {
	line := fmt.Sprintf("%-44s %-12s %10s %10s %6s %6s %-6s", cells[:7]...)
	if t.withQueued {
		line += fmt.Sprintf(" | %8s %8s %6s", cells[7:]...)
	}
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func microseconds(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", d.Seconds()*1e6)
}

func ratio(own, theirs time.Duration) string {
	if theirs == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", float64(own)/float64(theirs))
}
