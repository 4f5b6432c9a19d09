package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"log"
	"time"

	"github.com/hoist-gpu/hoist/cluster"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

//go:generate ../../scripts/compile-opencl primes.cl
var (
	//go:embed primes.spv
	spirv []byte
	//go:embed primes.ptx
	ptx []byte
)

const maxCount = 1 << 20

// work handles items until ctx ends, and then finishes those that it holds.
func work(ctx context.Context, s *service, prefetch int) error {
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer eng.Close()
	prog, err := eng.LoadSource(kernels.Source{Images: [][]byte{spirv, ptx}, Funcs: map[string]any{"mark_primes": markPrimes}})
	if err != nil {
		return err
	}
	// A worker that cannot build the kernel must find out before it takes items.
	for _, dev := range eng.Devices() {
		if err := prog.Build(context.WithoutCancel(ctx), dev); err != nil {
			return err
		}
	}
	kernel, err := prog.Kernel("mark_primes")
	if err != nil {
		return err
	}
	jobs, err := eng.NewJobQueue(queue.JobQueueOptions{})
	if err != nil {
		return err
	}
	log.Print("working on ", eng.Devices())
	opts := cluster.ServeOptions[item]{
		Job:      queue.JobOptions{Name: "primes"},
		Memory:   func(it item) int64 { return int64(min(it.Count, maxCount)) },
		Prefetch: prefetch,
		Attempts: 5,
		Grace:    time.Hour,
	}
	return cluster.Serve(ctx, s, jobs, opts, func(j *queue.Job, it item) (*result, error) { return count(j, kernel, it) })
}

// count enqueues an item's work. The result is filled in by the time that the job has finished.
func count(j *queue.Job, kernel *kernels.Kernel, it item) (*result, error) {
	if it.Count < 1 || it.Count > maxCount || uint64(it.From)+uint64(it.Count) > 1<<32 {
		return nil, fmt.Errorf("bad item: want 1 to %d numbers, all below 2^32", maxCount)
	}
	n := int(it.Count)
	buf, err := queue.Scratch[uint8](j, n)
	if err != nil {
		return nil, err
	}
	if err := j.Stream().Launch(kernel, kernels.Over(n), buf, it.From, int32(n)); err != nil {
		return nil, err
	}
	marks := make([]uint8, n)
	if err := queue.Download(j.Stream(), marks, buf); err != nil {
		return nil, err
	}
	r := new(result)
	return r, j.Stream().Call(func(prior error) error {
		r.Primes = bytes.Count(marks, []byte{1})
		return prior
	})
}
