package bench

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteTable writes the report for people.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintln(&out, r.setting())
	t := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, "\ncase\tp50\tp99\tspread\trate\tallocs\tHoist's time over a baseline's")
	for _, result := range r.Results {
		fmt.Fprintf(t, "%s\t%s\t%s\t%.0f%%\t%s\t%.2f\t%s\n", result.Name,
			duration(result.P50), duration(result.P99), 100*result.Spread, result.rate(), result.Allocs, result.ratios())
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

func (r *Report) setting() string {
	text := fmt.Sprintf("%s (%s), driver %s; %s on %s/%s, %d CPUs", r.Device.ID, r.Device.Name, r.Device.Driver, r.Go, r.OS, r.Arch, r.CPUs)
	if !r.Verified {
		text += "; results NOT verified"
	}
	return text
}

func (r *Result) ratios() string {
	var parts []string
	for _, c := range r.Baselines {
		parts = append(parts, fmt.Sprintf("%.2f × %s (%s)", c.Ratio, c.Name, duration(c.Median)))
	}
	return strings.Join(parts, ", ")
}

func (r *Result) rate() string {
	switch perSecond := 1e9 / r.P50; {
	case r.P50 <= 0:
		return ""
	case r.Bytes > 0:
		return threeDigits(float64(r.Bytes)/r.P50) + " GB/s"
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
	case v < 10:
		return fmt.Sprintf("%.2f", v)
	case v < 100:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}
