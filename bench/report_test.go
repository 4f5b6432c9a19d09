package bench_test

import (
	"bytes"
	"encoding/xml"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/bench"
)

// The file stands for those that users have stored, so it never changes. Its figures are made up.
const version1 = "testdata/report-v1.json"

func stored(t *testing.T) *bench.Report {
	f, err := os.Open(version1)
	require.NoError(t, err)
	defer f.Close()
	report, err := bench.ReadReport(f)
	require.NoError(t, err)
	return report
}

func written(t *testing.T, write func(io.Writer) error) string {
	var out bytes.Buffer
	require.NoError(t, write(&out))
	return out.String()
}

func TestAVersion1ReportOpensWhole(t *testing.T) {
	want, err := os.ReadFile(version1)
	require.NoError(t, err)
	require.JSONEq(t, string(want), written(t, stored(t).WriteJSON))
}

func TestAnUnknownFieldIsIgnored(t *testing.T) {
	report, err := bench.ReadReport(strings.NewReader(`{"version": 1, "added": true, "cpus": 3}`))
	require.NoError(t, err)
	require.Equal(t, 3, report.CPUs)
}

func TestWhatIsNoReadableReportIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "results": "of another type"}`: "format version 2, and this release reads up to 1: use a newer Hoist",
		`{"version": 1, "results": "of another type"}`: "damaged",
		`{"version": 1} {"version": 1}`:                "not a benchmark report",
		`{"version": 1, "results": [`:                  "not a benchmark report",
		`{}`:                                           "no format version",
		``:                                             "not a benchmark report",
	} {
		_, err := bench.ReadReport(strings.NewReader(text))
		require.ErrorContains(t, err, want, text)
	}
}

func TestTheTableHasARowForEachCase(t *testing.T) {
	require.Equal(t, `levelzero:0 (Imaginary GPU), driver 1.2.3; go1.26.0 on linux/amd64, 16 CPUs

case          p50      p99      mean     spread  rate       allocs  Hoist's mean over a baseline's
launch        4.10 µs  4.20 µs  4.10 µs  2%      244 k/s    0.00    1.02 × C (4.00 µs), 0.50 × CuPy (8.20 µs)
goroutines/1  4.15 µs  4.20 µs  4.15 µs  1%      241 k/s    0.00
goroutines/2  2.50 µs  2.55 µs  2.50 µs  3%      400 k/s    0.00
upload/4KiB   9.80 µs  15.0 µs  10.2 µs  5%      0.42 GB/s  0.00
upload/16MiB  1.02 ms  1.30 ms  1.05 ms  5%      16.4 GB/s  12.50   2.00 × C (524 µs)
`, written(t, stored(t).WriteTable))
}

func TestBenchstatGetsALineForEachSample(t *testing.T) {
	report := stored(t)
	report.Results = report.Results[4:]
	report.Results[0].Baselines[0].Name = "plain C/2"
	require.Equal(t, `goos: linux
goarch: amd64
device: Imaginary GPU
BenchmarkUpload/16MiB/by=Hoist-16	20	1000000.00 ns/op	16777.22 MB/s	12 allocs/op
BenchmarkUpload/16MiB/by=Hoist-16	20	1048576.00 ns/op	16000.00 MB/s	12 allocs/op
BenchmarkUpload/16MiB/by=Hoist-16	20	1100000.00 ns/op	15252.01 MB/s	12 allocs/op
BenchmarkUpload/16MiB/by=plain_C_2-16	20	500000.00 ns/op	33554.43 MB/s
BenchmarkUpload/16MiB/by=plain_C_2-16	20	524288.00 ns/op	32000.00 MB/s
BenchmarkUpload/16MiB/by=plain_C_2-16	20	530000.00 ns/op	31655.12 MB/s
`, written(t, report.WriteBenchstat))
}

type drawing struct {
	Title string `xml:"aria-label,attr"`
	Dots  []struct {
		Y   float64 `xml:"cy,attr"`
		Tip string  `xml:"title"`
	} `xml:"circle"`
	Boxes []struct {
		Class string  `xml:"class,attr"`
		X     float64 `xml:"x,attr"`
		Width float64 `xml:"width,attr"`
	} `xml:"rect"`
}

func drawings(t *testing.T, page string) map[string]drawing {
	all := map[string]drawing{}
	for _, svg := range regexp.MustCompile(`(?s)<svg.*?</svg>`).FindAllString(page, -1) {
		var d drawing
		require.NoError(t, xml.Unmarshal([]byte(svg), &d))
		all[d.Title] = d
	}
	return all
}

func TestThePagePlotsWhatWasMeasured(t *testing.T) {
	plots := drawings(t, written(t, stored(t).WriteHTML))
	require.Len(t, plots, 4, "there were no downloads")
	require.Len(t, plots["Time of one operation"].Dots, 8*(3+1), "each row has its samples and their median")

	heights := map[string]float64{}
	for _, dot := range plots["Upload by size"].Dots {
		heights[dot.Tip] = -dot.Y
	}
	require.Len(t, heights, 3)
	require.InDelta(t, (32-16)/(16-0.4),
		(heights["C: 32.0 GB/s"]-heights["Hoist: 16.0 GB/s"])/(heights["Hoist: 16.0 GB/s"]-heights["Hoist: 0.40 GB/s"]), 0.01)

	// After the bands come the ratios 1.02, 1/2 and 2.
	boxes := plots["Hoist's time over a baseline's"].Boxes
	half, double := boxes[len(boxes)-2], boxes[len(boxes)-1]
	require.InDelta(t, double.X, half.X+half.Width, 0.2)
	require.InDelta(t, double.Width, half.Width, 0.2)
	require.NotEqual(t, half.Class, double.Class)
}

func TestThePageLoadsNothing(t *testing.T) {
	require.NotRegexp(t, `<script|<link|src=|href=|url\(|@import|://`, written(t, stored(t).WriteHTML))
}

func TestNamesStayText(t *testing.T) {
	const name = "<i a=\"'>\n\x1b&"
	plain, report := stored(t), stored(t)
	report.Device.Name, report.Device.Driver = name, name
	report.Results[0].Name, report.Results[0].What = name, name
	report.Results[3].Name, report.Results[4].Baselines[0].Name = "upload/"+name, name

	page := written(t, report.WriteHTML)
	require.NotContains(t, page, "<i ")
	require.Contains(t, page, "&lt;i a=&#34;&#39;&gt;")
	for _, write := range []func(*bench.Report, io.Writer) error{(*bench.Report).WriteTable, (*bench.Report).WriteBenchstat} {
		got := written(t, func(w io.Writer) error { return write(report, w) })
		want := written(t, func(w io.Writer) error { return write(plain, w) })
		require.NotContains(t, got, "\x1b")
		require.Equal(t, strings.Count(want, "\n"), strings.Count(got, "\n"))
	}
}

func TestOddFiguresStillMakeAPage(t *testing.T) {
	for _, samples := range [][]float64{nil, {0}, {-5}, {1000}, {1e-300, math.MaxFloat64}} {
		report := stored(t)
		for i := range report.Results {
			r := &report.Results[i]
			r.Samples, r.P50, r.P99 = samples, 0, 0
			r.Baselines = []bench.Comparison{{Name: "C", Samples: samples}}
		}
		page := written(t, report.WriteHTML)
		require.Len(t, drawings(t, page), 4, samples)
		require.NotRegexp(t, `="[^"]*(NaN|Inf)`, page, samples)
	}
	require.Empty(t, drawings(t, written(t, new(bench.Report).WriteHTML)))
}
