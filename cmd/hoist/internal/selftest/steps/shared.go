package steps

import (
	"io"
	"os"
	"runtime"

	"github.com/hoist-gpu/hoist/memory"
)

// shared returns shared memory that holds values.
func (t *trial) shared(values []uint32) memory.Buffer[uint32] {
	x := allocate(t, memory.AllocShared[uint32], len(values))
	t.must(x.Write(values))
	return x
}

func sharedMemory(t *trial) {
	const n = 100_003
	s := t.stream()
	x := allocate(t, memory.AllocShared[uint32], n)
	for range 3 {
		want := random[uint32](n)
		t.must(x.Write(want))
		t.mixBoth(s, x, want, 1)
		expectOnHost(t, s, "shared memory that the host and a kernel write in turn", x, want)
	}
}

// sharedSystemCalls has the operating system be the first to touch shared memory
// after a launch. That fails where a driver moves pages from a signal handler.
func sharedSystemCalls(t *trial) {
	// A pipe holds this much on every system, so a write does not block.
	const n = 256
	r, w, err := os.Pipe()
	t.must(err)
	t.keep(r)
	t.keep(w)
	s := t.stream()
	want := random[uint32](n)
	from := t.shared(want)
	overwritten := random[uint32](n)
	to := t.shared(overwritten)
	fromBytes := t.bytesOf(from)
	toBytes := t.bytesOf(to)
	t.mixBoth(s, from, want, 1)
	t.mixBoth(s, to, overwritten, 1)
	t.must(s.Sync(t.ctx))

	_, err = w.Write(fromBytes)
	if err != nil {
		t.failf("a system call could not read shared memory after a launch: %w", err)
	}
	_, err = io.ReadFull(r, toBytes)
	if err != nil {
		t.failf("a system call could not write shared memory after a launch: %w", err)
	}
	t.mixBoth(s, to, want, 1)
	expectOnHost(t, s, "shared memory that went through a pipe", to, want)
}

// bytesOf returns b's own memory, which is valid until the trial ends.
func (t *trial) bytesOf(b memory.Buffer[uint32]) []byte {
	cast, err := memory.Cast[byte](b)
	t.must(err)
	bytes, err := cast.UnsafeSlice()
	t.must(err)
	return bytes
}

// sharedPanics faults on many threads while shared memory is in use. A driver
// may have put a signal handler of its own ahead of Go's, and one that mishandles
// these faults ends the process.
func sharedPanics(t *trial) {
	s := t.stream()
	want := random[uint32](1000)
	x := t.shared(want)
	t.mixBoth(s, x, want, 1)
	t.must(s.Sync(t.ctx))
	t.together(8, func(t *trial) {
		for range 1000 {
			recovered := dereference(nil)
			if _, ok := recovered.(runtime.Error); !ok {
				t.failf("a nil dereference gave %v, and not a runtime error", recovered)
			}
		}
	})
	t.mixBoth(s, x, want, 1)
	expectOnHost(t, s, "shared memory after recovered panics", x, want)
}

// dereference returns the value of the panic that writing to p causes. If it
// were inlined, the compiler could see that p is nil.
//
//go:noinline
func dereference(p *int) (recovered any) {
	defer func() { recovered = recover() }()
	*p = 1
	return nil
}
