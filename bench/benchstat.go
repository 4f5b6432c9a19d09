package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// WriteBenchstat writes a line for each sample, in the format of "go test -bench",
// which golang.org/x/perf/cmd/benchstat reads. A name's key "by" is Hoist or a
// baseline, so "benchstat -col /by" sets them side by side.
func (r *Report) WriteBenchstat(w io.Writer) error {
	out := bufio.NewWriter(w)
	// The driver's version is left out: benchstat compares only runs whose settings are equal.
	for _, setting := range [][2]string{{"goos", r.OS}, {"goarch", r.Arch}, {"device", r.Device.Name}} {
		fmt.Fprintf(out, "%s: %s\n", setting[0], oneLine(setting[1]))
	}
	for _, result := range r.Results {
		first, size := utf8.DecodeRuneInString(result.Name)
		name := oneWord(string(unicode.ToUpper(first)) + result.Name[size:])
		for i, c := range result.contenders() {
			by := strings.ReplaceAll(oneWord(c.Name), "/", "_")
			for _, ns := range c.Samples {
				fmt.Fprintf(out, "Benchmark%s/by=%s-%d\t%d\t%.2f ns/op", name, by, r.CPUs, cmp.Or(c.Operations, result.Operations), ns)
				if result.Bytes > 0 && ns > 0 {
					fmt.Fprintf(out, "\t%.2f MB/s", 1e3*float64(result.Bytes)/ns)
				}
				if i == 0 {
					// Whole allocations, as "go test" counts them: the rest is the process's background.
					fmt.Fprintf(out, "\t%d allocs/op", int64(result.Allocs))
				}
				fmt.Fprintln(out)
			}
		}
	}
	return out.Flush()
}

func oneWord(text string) string { return strings.ReplaceAll(oneLine(text), " ", "_") }
