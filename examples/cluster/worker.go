package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/devices"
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

const (
	maxCount = 1 << 20
	// maxDeliveries ends an item that keeps failing, or keeps killing its workers.
	maxDeliveries = 5
	retryAfter    = time.Second
)

type worker struct {
	*broker
	jobs    *queue.JobQueue
	kernel  *kernels.Kernel
	ackWait time.Duration
}

// work handles items until ctx ends, and then finishes those that it holds.
func work(ctx context.Context, b *broker, prefetch int) error {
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
	w := &worker{broker: b, ackWait: b.items.CachedInfo().Config.AckWait}
	if w.kernel, err = prog.Kernel("mark_primes"); err != nil {
		return err
	}
	if w.jobs, err = eng.NewJobQueue(queue.JobQueueOptions{MaxJobs: prefetch}); err != nil {
		return err
	}
	log.Print("working on ", eng.Devices())
	// Each loop holds one item at a time, so the rest stay free for other workers.
	loops, ctx := errgroup.WithContext(ctx)
	for range prefetch {
		loops.Go(func() error { return w.pull(ctx) })
	}
	return loops.Wait()
}

func (w *worker) pull(ctx context.Context) error {
	for ctx.Err() == nil {
		msg, err := w.items.Next(jetstream.FetchContext(ctx))
		if err == nil {
			if err = w.handle(context.WithoutCancel(ctx), msg); err != nil {
				err = errors.Join(fmt.Errorf("%s: %w", msg.Subject(), err), msg.NakWithDelay(retryAfter))
			}
		}
		switch {
		case errors.Is(err, devices.ErrDeviceLost), errors.Is(err, jetstream.ErrConsumerDeleted), errors.Is(err, nats.ErrConnectionClosed):
			return err
		case err != nil && !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.Canceled):
			log.Print(err)
			select {
			case <-time.After(retryAfter):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// handle stores msg's result, and only then acknowledges it. After an error, msg is to be tried again.
func (w *worker) handle(ctx context.Context, msg jetstream.Msg) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go w.keep(ctx, msg)

	var r result
	if it, err := accept(msg); err != nil {
		r.Error = err.Error() // trying again would not help
	} else if r.Primes, err = w.count(ctx, it); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// The key exists if an earlier delivery got this far.
	switch _, err := w.results.Create(ctx, msg.Subject()[len(subjectPrefix):], data); {
	case errors.Is(err, jetstream.ErrInvalidKey):
		log.Printf("dropping %q: %v", msg.Subject(), err)
		return msg.Term()
	case err != nil && !errors.Is(err, jetstream.ErrKeyExists):
		return err
	}
	return msg.Ack() // if this is lost, the item comes again, which is harmless
}

// keep tells the server that msg is in hand, until ctx ends.
func (w *worker) keep(ctx context.Context, msg jetstream.Msg) {
	for {
		select {
		case <-time.After(w.ackWait / 3):
			_ = msg.InProgress() // at worst, the item runs twice
		case <-ctx.Done():
			return
		}
	}
}

// accept returns msg's item, or why it must not run.
func accept(msg jetstream.Msg) (it item, err error) {
	meta, err := msg.Metadata()
	if err != nil {
		return it, err
	}
	if meta.NumDelivered > maxDeliveries {
		return it, fmt.Errorf("gave up after %d deliveries", maxDeliveries)
	}
	if err := json.Unmarshal(msg.Data(), &it); err != nil {
		return it, fmt.Errorf("bad item: %w", err)
	}
	if it.Count < 1 || it.Count > maxCount || uint64(it.From)+uint64(it.Count) > 1<<32 {
		return it, fmt.Errorf("bad item: want 1 to %d numbers, all below 2^32", maxCount)
	}
	return it, nil
}

func (w *worker) count(ctx context.Context, it item) (int, error) {
	n := int(it.Count)
	opts := queue.JobOptions{Name: "primes", Memory: int64(n), Repeatable: true}
	future, err := queue.Submit(ctx, w.jobs, opts, func(j *queue.Job) ([]uint8, error) {
		buf, err := queue.Scratch[uint8](j, n)
		if err != nil {
			return nil, err
		}
		if err := j.Stream().Launch(w.kernel, kernels.Over(n), buf, it.From, int32(n)); err != nil {
			return nil, err
		}
		marks := make([]uint8, n)
		return marks, queue.Download(j.Stream(), marks, buf)
	})
	if err != nil {
		return 0, err
	}
	marks, err := future.Wait(ctx)
	return bytes.Count(marks, []byte{1}), err
}
