package conformance_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// slots are places whose contents any goroutine may use, or replace and close.
type slots[T any] [3]atomic.Pointer[T]

func (s *slots[T]) pick(rng *rand.Rand) *T { return s[rng.IntN(len(s))].Load() }

func (s *slots[T]) replace(rng *rand.Rand, fresh *T) (old *T) { return s[rng.IntN(len(s))].Swap(fresh) }

// commons is what the goroutines of a stress test share. Each has its own part
// of every buffer, so that none reads what another writes.
type commons struct {
	*rig
	streams  slots[queue.Stream]
	buffers  slots[memory.Buffer[uint32]]
	programs slots[kernels.Program]
	events   slots[queue.Event]
	// abandoned holds, for each goroutine, the buffers in which its work may
	// still run, on a stream that was closed before it could record an event.
	abandoned [stressors]map[*memory.Buffer[uint32]]bool
	// calls counts the host functions that were accepted and have not run.
	calls, verified atomic.Int64
}

const stressors, share = 8, 1500

func newCommons(t *testing.T) *commons {
	small := engine.PoolOptions{Limit: 256 << 10}
	c := &commons{rig: startWith(t, engine.Options{
		StagingChunk: smallChunk, StagingLimit: smallLimit, CopyEngineMin: smallChunk,
		DevicePool: small, PinnedPool: small, SharedPool: small,
	})}
	c.ok(c.prog.Build(c.ctx, c.dev)) // which the others then share
	for i := range c.streams {
		c.streams[i].Store(c.stream())
		c.buffers[i].Store(new(must(tryAlloc[uint32](c.dev, kinds[i], stressors*share))(t)))
		c.programs[i].Store(must(c.eng.LoadSource(testkernels.Source()))(t))
		c.events[i].Store(must(c.s.Record())(t))
	}
	return c
}

// step does one thing at random, and fails with ErrClosed if another goroutine
// has closed what it uses.
func (c *commons) step(rng *rand.Rand, g int) error {
	s := c.streams.pick(rng)
	switch choice := rng.IntN(40); choice {
	case 0:
		fresh, err := queue.NewStream(c.dev)
		if err != nil {
			return err
		}
		return c.streams.replace(rng, fresh).Close()
	case 1, 2:
		fresh, err := tryAlloc[uint32](c.dev, kinds[rng.IntN(len(kinds))], stressors*share)
		if choice == 2 {
			fresh, err = queue.Alloc[uint32](s, stressors*share) // the other is left to the collector
		}
		if err != nil {
			return err
		}
		return c.buffers.replace(rng, &fresh).Close()
	case 3:
		fresh, err := c.eng.LoadSource(testkernels.Source())
		if err != nil {
			return err
		}
		return c.programs.replace(rng, fresh).Close()
	case 4:
		return memory.Trim(c.dev)
	case 5:
		return errOf(memory.UsageOf(c.dev))
	case 6, 7, 8:
		e, err := []func() (*queue.Event, error){s.Record, s.RecordTimed}[choice%2]()
		if err == nil {
			c.events.replace(rng, e)
		}
		return err
	case 9, 10, 11, 12:
		return s.WaitFor(c.events.pick(rng))
	case 13:
		return errOf(c.events.pick(rng).Query())
	case 14:
		select {
		case <-c.events.pick(rng).Done():
			return nil
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	case 15:
		return errOf(s.Query())
	case 16:
		return s.Sync(c.ctx)
	case 17, 18:
		ctx, cancel := context.WithTimeout(c.ctx, time.Duration(rng.IntN(300))*time.Microsecond)
		defer cancel()
		if err := s.Sync(ctx); !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		return nil
	case 19, 20:
		err := s.Call(func(prior error) error { c.calls.Add(-1); return prior })
		if err == nil {
			c.calls.Add(1)
		}
		return err
	case 21, 22, 23, 24, 25, 26, 27, 28, 29:
		// Scratch work that nobody waits for, in blocks that others reuse.
		scratch, err := queue.Alloc[uint32](s, share*[]int{1, stressors}[choice%2])
		if err != nil {
			return err
		}
		return errors.Join(queue.Fill(s, scratch, 0), scratch.Close())
	}
	return c.compute(rng, g, s)
}

// compute sends data through a shared buffer and a private one, on two streams.
func (c *commons) compute(rng *rand.Rand, g int, first *queue.Stream) error {
	second, n, value := c.streams.pick(rng), 1+rng.IntN(share), rng.Uint32()
	data, got := make([]uint32, n), make([]uint32, n)
	for i := range data {
		data[i] = rng.Uint32()
	}
	whole := c.buffers.pick(rng)
	if c.abandoned[g][whole] {
		return nil
	}
	part, err1 := whole.View(g*share, g*share+n)
	kernel, err2 := c.programs.pick(rng).Kernel("mix_in")
	own, err3 := queue.Alloc[uint32](first, n)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return errors.Join(err, own.Close())
	}
	defer own.Close()
	var e *queue.Event
	for _, f := range []func() error{
		func() error { return queue.Upload(first, part, data) },
		func() error { return first.Launch(kernel, kernels.Over(n), part, value, int32(n)) },
		func() error { return queue.Copy(first, own, part) },
		func() (err error) { e, err = first.Record(); return err },
	} {
		if err := f(); err != nil {
			c.abandoned[g][whole] = true
			return err
		}
	}
	err := cmp.Or(second.WaitFor(e), second.Launch(kernel, kernels.Over(n), own, ^value, int32(n)), queue.Download(second, got, own))
	last, err4 := second.Record()
	if err := cmp.Or(err, err4); err != nil {
		return cmp.Or(e.Wait(c.ctx), err)
	}
	if err := errors.Join(own.Close(), last.Wait(c.ctx)); err != nil {
		return err
	}
	same(c, mixed(data, value, ^value), got)
	c.verified.Add(1)
	return nil
}

// stress takes steps until there are enough, or the device takes no more.
func (c *commons) stress(steps int, afterStep func()) {
	c.concurrently(stressors, func(g int) error {
		rng := rand.New(rand.NewPCG(seed, uint64(g)))
		c.abandoned[g] = map[*memory.Buffer[uint32]]bool{}
		for i := 0; i < steps && c.dev.Err() == nil; i++ {
			err := c.step(rng, g)
			if err != nil && !errors.Is(err, devices.ErrClosed) && (c.dev.Err() == nil || !errors.Is(err, devices.ErrDeviceLost)) {
				return fmt.Errorf("step %d: %w", i, err)
			}
			afterStep()
		}
		return nil
	})
}

func TestGoroutinesMixEveryOperationOnSharedObjects(t *testing.T) {
	c := newCommons(t)
	steps := scaled(1000)
	if race {
		steps = 400
	}
	c.stress(steps, func() {})
	c.ok(c.eng.Shutdown(c.ctx))
	assert.Zero(t, c.calls.Load(), "host functions that never ran")
	assert.Greater(t, c.verified.Load(), int64(steps/4))
	assert.Empty(t, c.log.text())
}

func TestAnEngineClosesInTheMidstOfEveryOperation(t *testing.T) {
	for _, after := range []int64{5, 60, 300} {
		t.Run(fmt.Sprint("after ", after, " steps"), func(t *testing.T) {
			c := newCommons(t)
			var steps atomic.Int64
			c.stress(math.MaxInt, func() {
				if steps.Add(1) == after {
					assert.NoError(t, c.eng.Shutdown(c.ctx))
				}
			})
			assert.Zero(t, c.calls.Load(), "host functions that never ran")
			assert.Empty(t, c.log.text())
		})
	}
}

func TestADeviceIsLostInTheMidstOfEveryOperation(t *testing.T) {
	needTestDriver(t)
	for _, after := range []int64{20, 300} {
		t.Run(fmt.Sprint("after ", after, " steps"), func(t *testing.T) {
			c := newCommons(t)
			var steps atomic.Int64
			c.stress(math.MaxInt, func() {
				if steps.Add(1) == after {
					zetest.Lose(zetest.AllDevices)
				}
			})
			assert.ErrorIs(t, c.dev.Err(), devices.ErrDeviceLost)
			c.ok(c.eng.Shutdown(c.ctx))
			assert.Zero(t, c.calls.Load(), "host functions that never ran")
		})
	}
}
