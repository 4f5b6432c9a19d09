// Gokernels times eight kernels written in Go against the same algorithms in CUDA
// C++. It then times some that are written as an expert would, against NVIDIA's
// libraries or CUDA C++:
//
//	nvcc -O3 -arch=native -cubin -o baseline.cubin baseline.cu
//	nvcc -O3 -arch=native -o libraries libraries.cu -lcublas
//	gokernels baseline.cubin ./libraries
//
// Without the second argument, it leaves out what is compared with a library.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

const rounds, runsPerRound = 9, 10

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 1 && len(args) != 2 {
		return errors.New("usage: gokernels BASELINE.cubin [LIBRARIES]")
	}
	cubin, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{Devices: "cuda:0,host"})
	if err != nil {
		return err
	}
	defer eng.Close()
	baseline, err1 := eng.Load(cubin)
	compiled, err2 := LoadKernels(eng)
	s, err3 := eng.NewStream()
	cpu, err4 := queue.NewStream(eng.Devices()[1])
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return err
	}
	foreign := form{Program: baseline, isBaseline: true}
	if err := compareSimple(ctx, s, cpu, foreign, compiled.Program); err != nil {
		return err
	}
	libraries := strings.Join(args[1:], "")
	return compareExperts(ctx, s, cpu, foreign, form{Program: compiled.Program}, libraries)
}

func compareSimple(ctx context.Context, s, cpu *queue.Stream, baseline form, compiled *kernels.Program) error {
	forms := []form{baseline, {Program: compiled, suffix: "Unchecked"}, {Program: compiled, suffix: "Checked"}}
	fmt.Printf("%s\n%-16s %10s %10s %10s\n", s.Device(), "kernel", "C++, µs", "unchecked", "checked")
	means := [2]float64{1, 1}
	for _, w := range workloads {
		for _, f := range forms {
			if err := w.verify(ctx, s, f, cpu, forms[2]); err != nil {
				return err
			}
		}
		times, err := w.measure(ctx, s, forms)
		if err != nil {
			return err
		}
		fmt.Printf("%-16s %10.1f %10.2f %10.2f\n", w.name, times[0]*1e6, times[1]/times[0], times[2]/times[0])
		for i := range means {
			means[i] *= math.Pow(times[i+1]/times[0], 1/float64(len(workloads)))
		}
	}
	fmt.Printf("%-16s %10s %10.2f %10.2f\n", "geometric mean", "", means[0], means[1])
	return nil
}

// measure returns each form's median seconds for a run. They take turns on the same buffers.
func (w workload) measure(ctx context.Context, s *queue.Stream, forms []form) (medians []float64, err error) {
	t := newTrial(s, forms[0])
	defer t.close()
	run, samples := w.prepare(t, w.large), make([][]time.Duration, len(forms))
	for range rounds {
		for i, f := range forms {
			t.form = f
			run() // keeps the device busy while the rest is enqueued
			start, err1 := s.RecordTimed()
			for range runsPerRound {
				run()
			}
			end, err2 := s.RecordTimed()
			t.note(err1, err2, s.Sync(ctx))
			elapsed, err := queue.Elapsed(start, end)
			t.note(err)
			samples[i] = append(samples[i], elapsed)
		}
	}
	for _, times := range samples {
		slices.Sort(times)
		medians = append(medians, times[rounds/2].Seconds()/runsPerRound)
	}
	return medians, t.err
}
