package bench

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// WriteTable writes the report for people.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	fmt.Fprint(&out, oneLine(r.setting()), "\n\n")
	t := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range r.table(", ") {
		fmt.Fprintln(t, strings.Join(row, "\t"))
	}
	if err := t.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(out.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// table returns the headings, and a row for each result, with sep between its baselines.
func (r *Report) table(sep string) [][]string {
	rows := [][]string{{"case", "p50", "p99", "mean", "spread", "rate", "allocs"}}
	compared := slices.ContainsFunc(r.Results, func(c Result) bool { return len(c.Baselines) > 0 })
	if compared {
		rows[0] = append(rows[0], "Hoist's mean over a baseline's")
	}
	for _, c := range r.Results {
		row := []string{oneLine(c.Name), duration(c.P50), duration(c.P99), duration(c.mean()),
			fmt.Sprintf("%.0f%%", 100*c.Spread), c.rate(), fmt.Sprintf("%.2f", c.Allocs)}
		if compared {
			row = append(row, c.ratios(sep))
		}
		rows = append(rows, row)
	}
	return rows
}

// oneLine keeps a name from breaking a line or a column, or commanding a terminal.
func oneLine(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return ' '
	}, text)
}

func (r *Report) setting() string {
	text := fmt.Sprintf("%s (%s), driver %s; %s on %s/%s, %d CPUs", r.Device.ID, r.Device.Name, r.Device.Driver, r.Go, r.OS, r.Arch, r.CPUs)
	if !r.Verified {
		text += "; results NOT verified"
	}
	return text
}

func (r *Result) ratios(sep string) string {
	var parts []string
	for _, c := range r.Baselines {
		parts = append(parts, fmt.Sprintf("%s × %s (%s)", threeDigits(c.Ratio), oneLine(c.Name), duration(c.Median)))
	}
	return strings.Join(parts, sep)
}

func (r *Result) rate() string {
	family, _ := r.family()
	switch {
	case r.P50 <= 0, family == "lag", family == "waiters": // those two are costs, of which there is no rate
		return ""
	case r.Bytes > 0:
		return threeDigits(float64(r.Bytes)/r.P50) + " GB/s"
	}
	switch perSecond := 1e9 / r.P50; {
	case perSecond >= 1e6:
		return threeDigits(perSecond/1e6) + " M/s"
	case perSecond >= 1e3:
		return threeDigits(perSecond/1e3) + " k/s"
	default:
		return threeDigits(perSecond) + " /s"
	}
}

func duration(ns float64) string {
	switch {
	case ns < 1e3:
		return threeDigits(ns) + " ns"
	case ns < 1e6:
		return threeDigits(ns/1e3) + " µs"
	case ns < 1e9:
		return threeDigits(ns/1e6) + " ms"
	}
	return threeDigits(ns/1e9) + " s"
}

func threeDigits(v float64) string {
	switch {
	case v > 0 && v < 0.1:
		return strconv.FormatFloat(v, 'f', 1-int(math.Floor(math.Log10(v))), 64)
	case v < 10:
		return fmt.Sprintf("%.2f", v)
	case v < 100:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}
