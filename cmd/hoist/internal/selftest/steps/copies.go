package steps

import (
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// These count elements of four bytes.
const (
	// largeCopy is over the default size from which a copy engine is used.
	largeCopy = 1<<20 + 3
	// stagedCopy fills two default chunks of staging, and a part of a third.
	stagedCopy = 2<<20 + 1<<16 + 5
)

func copySmall(t *trial) {
	s := t.stream()
	for _, n := range []int{7, 250, 1 << 10, 1 << 14} {
		roundTrip(t, s, n)
	}
}

func copyStaged(t *trial) {
	s := t.stream()
	for _, n := range []int{100_000, stagedCopy} {
		roundTrip(t, s, n)
	}
}

// roundTrip takes a Go slice to the device, rearranges it there, and brings it back.
func roundTrip(t *trial, s *queue.Stream, n int) {
	values := random[uint32](n)
	x := uploaded(t, s, values)
	y, want := rearranged(t, s, x, values)
	expect(t, s, fmt.Sprintf("a Go slice of %d bytes, copied to the device, within it and back", 4*n), y, want)
}

func copyPinned(t *trial) {
	s := t.stream()
	copyThroughHost(t, s, "pinned", memory.AllocPinned[uint32])
	if slices.Contains(t.dev.Info().FastPaths, "registered memory") {
		copyThroughHost(t, s, "registered", registerSlice)
	}
}

// registerSlice pins a slice that begins inside a page, and shares no page with another.
func registerSlice(dev devices.Device, n int) (memory.Buffer[uint32], error) {
	const skipped, spare = 3, 1 << 14
	return memory.Register(dev, make([]uint32, n+spare)[skipped:][:n], nil)
}

func copyThroughHost(t *trial, s *queue.Stream, kind string, onHost func(devices.Device, int) (memory.Buffer[uint32], error)) {
	for _, n := range []int{100, largeCopy} {
		values := random[uint32](n)
		in := allocate(t, onHost, n)
		out := allocate(t, onHost, n)
		x := allocate(t, memory.Alloc[uint32], n)
		t.must(in.Write(values))
		t.must(queue.Copy(s, x, in))
		y, want := rearranged(t, s, x, values)
		t.must(queue.Copy(s, out, y))
		expectOnHost(t, s, fmt.Sprintf("%s memory of %d bytes, copied to the device, within it and back", kind, 4*n), out, want)
	}
}

// rearranged copies three parts of x, which holds values, to a new buffer in the
// opposite order, and returns that with what it should hold. The parts are
// unequal, so that a fault on the way up is not undone by the same one on the way down.
func rearranged(t *trial, s *queue.Stream, x memory.Buffer[uint32], values []uint32) (memory.Buffer[uint32], []uint32) {
	n := len(values)
	y := allocate(t, memory.Alloc[uint32], n)
	want := make([]uint32, n)
	cuts := []int{0, n / 7, n / 2, n}
	for i, from := range cuts[:3] {
		to := cuts[i+1]
		t.must(queue.Copy(s, view(t, y, n-to, n-from), view(t, x, from, to)))
		copy(want[n-to:], values[from:to])
	}
	return y, want
}

// copyUnaligned copies odd numbers of bytes between odd addresses, and sees that their neighbours stay.
func copyUnaligned(t *trial) {
	s := t.stream()
	for _, n := range []int{3, 61, 4099, 1<<20 + 7} {
		want := random[byte](n + 16)
		part := random[byte](n)
		x := allocate(t, memory.Alloc[byte], n+1)
		y := uploaded(t, s, want)
		t.must(queue.Upload(s, view(t, x, 1, n+1), part))
		t.must(queue.Copy(s, view(t, y, 7, n+7), view(t, x, 1, n+1)))
		copy(want[7:], part)
		expect(t, s, fmt.Sprintf("%d bytes, copied between odd addresses", n), view(t, y, 3, len(want)), want[3:])
	}
}

// fill tries patterns that drivers take as they are, and one whose size is no power of two.
func fill(t *trial) {
	s := t.stream()
	words := random[uint32](8)
	fillWith(t, s, byte(words[0]), ^byte(words[0]))
	fillWith(t, s, words[0], words[1])
	fillWith(t, s, [3]uint32(words), [3]uint32(words[3:]))
	fillWith(t, s, [4]uint32(words), [4]uint32(words[4:]))
}

// fillWith fills a buffer with outer, and then all but its ends with inner.
func fillWith[T comparable](t *trial, s *queue.Stream, outer, inner T) {
	const n = 10_007
	x := allocate(t, memory.Alloc[T], n)
	t.must(queue.Fill(s, x, outer))
	t.must(queue.Fill(s, view(t, x, 1, n-2), inner))
	want := slices.Repeat([]T{inner}, n)
	for _, i := range []int{0, n - 2, n - 1} {
		want[i] = outer
	}
	expect(t, s, fmt.Sprintf("a fill with a %T", inner), x, want)
}
