package steps

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// trial is one goroutine's part of a step. Like a test, it ends at its first
// failure, and then closes what it made.
type trial struct {
	*Session
	ctx  context.Context
	made []io.Closer
}

// failure is the value of the panic that ends a trial.
type failure struct{ err error }

// tried returns a function that runs body as a trial.
func tried(body func(*trial)) func(*Session) error {
	return func(s *Session) (err error) {
		t := &trial{Session: s, ctx: context.Background()}
		defer func() {
			switch r := recover().(type) {
			case nil:
			case failure:
				err = r.err
			default:
				panic(r)
			}
			for _, c := range slices.Backward(t.made) {
				closeErr := c.Close()
				err = cmp.Or(err, closeErr)
			}
		}()
		body(t)
		return nil
	}
}

// must ends the trial if there is an error.
func (t *trial) must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (t *trial) failf(format string, args ...any) { t.must(fmt.Errorf(format, args...)) }

// keep closes c when the trial ends.
func (t *trial) keep(c io.Closer) { t.made = append(t.made, c) }

// together runs n trials of body at the same time.
func (t *trial) together(n int, body func(*trial)) {
	errs := make([]error, n)
	start := make(chan struct{})
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() {
			<-start
			errs[i] = tried(body)(t.Session)
		})
	}
	close(start)
	running.Wait()
	t.must(cmp.Or(errs...))
}

func (t *trial) stream() *queue.Stream {
	s, err := queue.NewStream(t.dev)
	t.must(err)
	t.keep(s)
	return s
}

// allocate returns n elements from one of the functions of package memory.
func allocate[T any](t *trial, alloc func(devices.Device, int) (memory.Buffer[T], error), n int) memory.Buffer[T] {
	b, err := alloc(t.dev, n)
	t.must(err)
	t.keep(b)
	return b
}

func view[T any](t *trial, b memory.Buffer[T], from, to int) memory.Buffer[T] {
	v, err := b.View(from, to)
	t.must(err)
	return v
}

// uploaded returns device memory, and enqueues a copy of values to it.
func uploaded[T any](t *trial, s *queue.Stream, values []T) memory.Buffer[T] {
	b := allocate(t, memory.Alloc[T], len(values))
	t.must(queue.Upload(s, b, values))
	return b
}

// mixBoth enqueues the kernel Mix on x, and does the same to want at once.
func (t *trial) mixBoth(s *queue.Stream, x memory.Buffer[uint32], want []uint32, rounds int) {
	key := rand.Uint32()
	t.must(t.program.Mix(s, kernels.Over(x.Len()), x, key, rounds))
	mixAll(want, key, rounds)
}

func mixAll(values []uint32, key uint32, rounds int) {
	for i, v := range values {
		values[i] = mix(v, key, rounds)
	}
}

// random returns values that no earlier step or run can have left in memory.
func random[T uint8 | uint32](n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(rand.Uint32())
	}
	return values
}

// expect downloads b, and ends the trial unless it holds want.
//
// A download may get the staging that an upload had, and so find the uploaded
// values there although nothing ran. No step expects just what it uploaded.
func expect[T comparable](t *trial, s *queue.Stream, what string, b memory.Buffer[T], want []T) {
	got := make([]T, b.Len())
	t.must(queue.Download(s, got, b))
	t.must(s.Sync(t.ctx))
	t.must(compare(what, got, want))
}

// expectOnHost is expect for a pinned or shared buffer, which it reads with no command.
func expectOnHost[T comparable](t *trial, s *queue.Stream, what string, b memory.Buffer[T], want []T) {
	got := make([]T, b.Len())
	t.must(s.Sync(t.ctx))
	t.must(b.Read(got))
	t.must(compare(what, got, want))
}

// compare says how got differs from want, which has its length.
func compare[T comparable](what string, got, want []T) error {
	var wrong, first int
	for i := range slices.Backward(want) {
		if got[i] != want[i] {
			wrong++
			first = i
		}
	}
	if wrong == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d of %d elements are wrong: element %d is %#v, and should be %#v",
		what, wrong, len(want), first, got[first], want[first])
}
