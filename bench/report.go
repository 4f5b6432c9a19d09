package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// formatVersion changes only with a migration in ReadReport. New fields need none.
const formatVersion = 1

// Report is the outcome of a [Run]. Times are in nanoseconds for one operation.
type Report struct {
	// Version is that of the JSON format.
	Version int          `json:"version"`
	Time    time.Time    `json:"time"`
	Device  devices.Info `json:"device"`
	Go      string       `json:"go"`
	OS      string       `json:"os"`
	Arch    string       `json:"arch"`
	CPUs    int          `json:"cpus"`
	// Verified reports that the results of the work were checked.
	Verified bool     `json:"verified"`
	Results  []Result `json:"results"`
}

// Result is the measurement of one case.
type Result struct {
	Name string `json:"name"`
	// What says what one operation is, and Bytes how much it moves.
	What  string `json:"what"`
	Bytes int64  `json:"bytes,omitempty"`
	// Samples holds the mean of each run of Operations operations.
	Operations int       `json:"operations"`
	Samples    []float64 `json:"samples"`
	// P50 and P99 are over single operations where each is waited for, and
	// otherwise over the samples.
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	// Spread is the samples' interquartile range over their median.
	Spread float64 `json:"spread"`
	// Allocs counts the whole process's heap allocations, for one operation.
	Allocs    float64      `json:"allocs"`
	Baselines []Comparison `json:"baselines,omitempty"`
}

// Comparison is a baseline's measurement of a case.
type Comparison struct {
	Name    string    `json:"name"`
	Samples []float64 `json:"samples"`
	Median  float64   `json:"median"`
	// Ratio is the median of Hoist's samples over Median: below 1, Hoist is faster.
	Ratio float64 `json:"ratio"`
	// Operations is the number of operations in each sample. Zero means as many as in the [Result].
	Operations int `json:"operations,omitempty"`

	baseline int
}

func newReport(opts *Options) *Report {
	return &Report{
		Version: formatVersion, Time: time.Now().UTC().Truncate(time.Second), Device: opts.Device.Info(),
		Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.GOMAXPROCS(0),
		Verified: !opts.Unverified && (opts.Workload == nil || opts.Workload.Verify != nil),
	}
}

func (r *Result) summarize(laps []float64) {
	if len(laps) == 0 {
		laps = r.Samples
	}
	r.P50, r.P99 = quantile(laps, 0.5), quantile(laps, 0.99)
	median := r.mean()
	if median > 0 {
		r.Spread = (quantile(r.Samples, 0.75) - quantile(r.Samples, 0.25)) / median
	}
	for i := range r.Baselines {
		c := &r.Baselines[i]
		c.Median = quantile(c.Samples, 0.5)
		c.Ratio = median / c.Median
	}
}

// mean is that of the median sample: what a baseline is compared with.
func (r *Result) mean() float64 { return quantile(r.Samples, 0.5) }

// family splits a name such as "upload/4KiB".
func (r *Result) family() (name, parameter string) {
	name, parameter, _ = strings.Cut(r.Name, "/")
	return name, parameter
}

// contenders returns Hoist's measurement, and then the baselines'.
func (r *Result) contenders() []Comparison {
	return append([]Comparison{{Name: "Hoist", Samples: r.Samples, Median: r.mean(), Ratio: 1}}, r.Baselines...)
}

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low := sorted[int(whole)]
	return low + part*(sorted[min(int(whole)+1, len(sorted)-1)]-low)
}

// WriteJSON writes the report for [ReadReport].
func (r *Report) WriteJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(r)
}

// ReadReport reads what this or any earlier release's [Report.WriteJSON] wrote.
func ReadReport(from io.Reader) (*Report, error) {
	data, err := io.ReadAll(from)
	if err != nil {
		return nil, err
	}
	// The version comes first, because a later one may give any other field another type.
	var head struct{ Version int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, fmt.Errorf("not a benchmark report: %w", err)
	case head.Version < 1:
		return nil, errors.New("not a benchmark report: it has no format version")
	case head.Version > formatVersion:
		return nil, fmt.Errorf("the report has format version %d, and this release reads up to %d: use a newer Hoist", head.Version, formatVersion)
	}
	r := new(Report)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("a damaged benchmark report: %w", err)
	}
	return r, nil
}
