package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/hoist-gpu/hoist/bench"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
)

// largeCases are the benchmarks that make large Go slices, whose allocation cannot be refused.
var largeCases = []struct {
	name string
	// slices is the size of them all, and leastMemory that of the smallest device on which the case runs.
	slices, leastMemory int64
}{
	{"upload/512MiB", 1 << 30, 4 << 30},
	{"download/512MiB", 1 << 30, 4 << 30},
	{"job-pipeline/16MiB", 144 << 20, 0},
	{"saxpy/16M", 192 << 20, 1 << 30},
}

// checkCases refuses to start benchmarks that would end the process for lack of memory.
func checkCases(cases string, dev devices.Info) error {
	pattern, err := regexp.Compile(cases)
	if err != nil {
		return nil //nolint:nilerr // bench.Run says what is wrong with it.
	}
	var total int64
	for _, c := range largeCases {
		if !pattern.MatchString(c.name) || dev.Memory < c.leastMemory {
			continue
		}
		// The heap keeps the addresses of earlier cases, and may not use them again.
		total += c.slices
		if err := cmp.Or(needMemory(c.name, c.slices), needAddresses(c.name, total)); err != nil {
			return fmt.Errorf("%w; --cases selects others", err)
		}
	}
	return nil
}

// checkSamples has bench.Run judge the number and time of samples. Its context has ended, so it measures nothing.
func checkSamples(eng *engine.Engine, opts bench.Options) error {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := bench.Run(ended, eng, bench.Options{Cases: "^job-empty$", Samples: opts.Samples, SampleTime: opts.SampleTime})
	if errors.Is(err, devices.ErrBadArgument) {
		return err
	}
	return nil
}
