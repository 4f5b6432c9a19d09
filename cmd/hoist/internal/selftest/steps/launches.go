package steps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func launch(t *trial) {
	s := t.stream()
	want := random[uint32](100_003)
	x := uploaded(t, s, want)
	t.mixBoth(s, x, want, 1)
	expect(t, s, "one launch", x, want)

	// These are more than a stream lets the driver have at once.
	for i := range 600 {
		t.mixBoth(s, view(t, x, i, i+300), want[i:i+300], 1)
	}
	expect(t, s, "launches in a row, each with other arguments", x, want)

	// Every value is exact in float32, whether the device fuses the operations or not.
	const width, height, slope = 75, 41, 100.5
	plane := allocate(t, memory.Alloc[float32], width*height)
	t.must(t.program.Plane(s, kernels.Over(width, height), plane, width, height, slope))
	heights := make([]float32, width*height)
	for i := range heights {
		heights[i] = slope*float32(i/width) + float32(i%width)
	}
	expect(t, s, "a launch in two dimensions", plane, heights)
}

func launchGroups(t *trial) {
	const groups = 200
	s := t.stream()
	want := random[uint32](groups * groupItems)
	sum := random[uint32](1)
	x := uploaded(t, s, want)
	total := uploaded(t, s, sum)
	t.must(t.program.Reverse(s, kernels.Groups(groups), x, total, kernels.Local[uint32](groupItems)))
	for part := range slices.Chunk(want, groupItems) {
		slices.Reverse(part)
	}
	for _, v := range want {
		sum[0] += v
	}
	expect(t, s, "values exchanged through group memory", x, want)
	expect(t, s, "a sum made with barriers and atomics", total, sum)
}

func launchStreams(t *trial) {
	t.together(8, func(t *trial) {
		s := t.stream()
		want := random[uint32](1000)
		x := uploaded(t, s, want)
		for range 4 {
			for range 16 {
				t.mixBoth(s, x, want, 1)
			}
			expect(t, s, "launches beside those of other goroutines", x, want)
		}
	})
}

// launchBetweenCopies sees that kernels and large copies keep their order, though they run on different engines.
func launchBetweenCopies(t *trial) {
	s := t.stream()
	want := random[uint32](largeCopy)
	host := allocate(t, memory.AllocPinned[uint32], len(want))
	t.must(host.Write(want))
	for range 3 {
		x := allocate(t, memory.Alloc[uint32], len(want))
		t.must(queue.Copy(s, x, host))
		t.mixBoth(s, x, want, 1)
		t.must(queue.Copy(s, host, x))
	}
	expectOnHost(t, s, "launches between large copies", host, want)
}

func failedCheck(t *trial) {
	const n = 64
	s := t.stream()
	want := random[uint32](2 * n)
	x := uploaded(t, s, want)
	// The kernel gets half of the buffer, so a write past its end would show in the rest.
	half := view(t, x, 0, n)
	t.must(t.program.Store(s, kernels.Over(1), half, n, ^want[n]))
	err := s.Sync(t.ctx)
	if err == nil {
		t.failf("an index out of range was not reported")
	}
	panicked, ok := errors.AsType[*devices.PanicError](err)
	if !ok || !strings.Contains(fmt.Sprint(panicked.Value), "index out of range") {
		t.failf("an index out of range was reported as: %w", err)
	}

	want[n-1] = ^want[n-1]
	t.must(t.program.Store(s, kernels.Over(1), half, n-1, want[n-1]))
	expect(t, s, "a launch after a failed check", x, want)
}
