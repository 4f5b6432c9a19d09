package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/hoist-gpu/hoist/bench"
)

// These are the limits of a stored report. A real one has a hundred results and baselines.
const (
	reportLimit     = 64 << 20
	mostResults     = 10_000
	longestCaseName = 1 << 10
)

// These are about how many bytes of memory it takes to decode a number, and to plot one.
const (
	decodingCost = 64
	plottingCost = 1 << 10
)

// readReport refuses a report that takes far more memory to hold or to lay out than its size suggests.
func readReport(path string) (*bench.Report, error) {
	data, err := readFile(path, reportLimit)
	if err != nil {
		return nil, err
	}
	// Each number comes with about one comma.
	numbers := int64(bytes.Count(data, []byte(",")))
	if err := needMemory(path, 3*int64(len(data))+decodingCost*numbers); err != nil {
		return nil, err
	}
	if hasTooManyResults(data) {
		return nil, fmt.Errorf("%s has more than the limit of %d results and baselines", path, mostResults)
	}
	report, err := bench.ReadReport(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, result := range report.Results {
		if len(result.Name) > longestCaseName {
			return nil, overLimit("a case's name in "+path, longestCaseName)
		}
	}
	return report, nil
}

// hasTooManyResults decodes them as empty structs, which take no memory. It leaves
// any damage for bench.ReadReport to explain.
func hasTooManyResults(data []byte) bool {
	var top struct{ Results []struct{} }
	_ = json.Unmarshal(data, &top)
	count := len(top.Results)
	if count > mostResults {
		return true
	}
	var nested struct {
		Results []struct{ Baselines []struct{} }
	}
	_ = json.Unmarshal(data, &nested)
	for _, result := range nested.Results {
		count += len(result.Baselines)
	}
	return count > mostResults
}

// renderPage returns a report's page, which has a dot for each sample.
func renderPage(report *bench.Report) ([]byte, error) {
	var samples int64
	for _, result := range report.Results {
		samples += int64(len(result.Samples))
		for _, baseline := range result.Baselines {
			samples += int64(len(baseline.Samples))
		}
	}
	if err := needMemory(fmt.Sprintf("a page of %d samples", samples), plottingCost*samples); err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err := report.WriteHTML(&page)
	return page.Bytes(), err
}
