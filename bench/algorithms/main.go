// Algorithms times package algo on the default device, which HOIST_DEVICE selects, and checks its results.
//
//	algorithms [-run REGEXP] [-baselines=false]
//
// On an NVIDIA GPU it also times CUB and cuBLAS, if nvcc is installed, and PyTorch,
// if python3 has it. On the CPU, where GOMAXPROCS sets the workers, it times plain
// Go and gonum. A wrong result or a failed baseline fails the run, and a missed
// target is only marked.
//
// It is a module of its own, so that Hoist does not depend on gonum.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", "", "run only the rows whose names match this `regexp`")
	withBaselines := flag.Bool("baselines", true, "time the baselines too")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *pattern, *withBaselines); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, pattern string, withBaselines bool) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer eng.Close()
	s, err := eng.NewStream()
	if err != nil {
		return err
	}
	rows := gpuRows()
	if onCPU(s) {
		rows = cpuRows()
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return !wanted.MatchString(r.name()) })
	if len(rows) == 0 {
		return fmt.Errorf("no row matches %q", pattern)
	}
	if !withBaselines {
		for i := range rows {
			rows[i].baselines = nil
		}
	}
	return compare(ctx, out, s, rows)
}

func onCPU(s *queue.Stream) bool { return s.Device().Info().Backend == "host" }

// compare goes on after a row has failed, so that one run shows them all.
func compare(ctx context.Context, out io.Writer, s *queue.Stream, rows []row) error {
	libs := startLibraries(ctx, s.Device().Info(), rows)
	defer libs.stop()

	// The results are checked while the libraries start, and the timing waits until they have.
	wrong := make([]error, len(rows))
	for i, r := range rows {
		wrong[i] = r.check(ctx, s)
	}
	failures := []error{libs.wait()}

	table := table{out: out, withQueued: !onCPU(s)}
	table.printHead(s.Device().Info(), libs.describe())
	for i, r := range rows {
		err := wrong[i]
		if err == nil {
			err = r.measure(ctx, s, libs, &table)
		}
		if err != nil {
			table.printFailure(r)
			failures = append(failures, fmt.Errorf("%s: %w", r.name(), err))
		}
	}
	table.printFoot()
	return errors.Join(failures...)
}
