package steps

import (
	"math/rand/v2"
	"time"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// A launch of Mix over slowItems with slowRounds takes long enough that work
// which did not wait for it would overtake it.
const (
	slowItems  = 32
	slowRounds = 50_000
)

// eventOrder has two streams take turns on one buffer, with only events to keep them in order.
func eventOrder(t *trial) {
	streams := []*queue.Stream{t.stream(), t.stream()}
	want := random[uint32](slowItems)
	keys := random[uint32](6)
	x := uploaded(t, streams[0], want)
	for turn, key := range keys {
		s := streams[turn%2]
		next := streams[(turn+1)%2]
		t.must(t.program.Mix(s, kernels.Over(slowItems), x, key, slowRounds))
		done, err := s.Record()
		t.must(err)
		t.must(next.WaitFor(done))
	}
	// The host computes only now, since each kernel would otherwise end before the next was enqueued.
	for _, key := range keys {
		mixAll(want, key, slowRounds)
	}
	expect(t, streams[len(keys)%2], "two streams that wait for each other's events", x, want)
}

func eventTime(t *trial) {
	// The rounds depend on one another, and no processor does ten of them in a
	// nanosecond. They also outlast a tick of the coarsest clock, that of Windows.
	const rounds = 8 * slowRounds
	const least = rounds / 10 * time.Nanosecond
	s := t.stream()
	want := random[uint32](slowItems)
	key := rand.Uint32()
	x := uploaded(t, s, want)

	began := time.Now()
	start, err := s.RecordTimed()
	t.must(err)
	t.must(t.program.Mix(s, kernels.Over(slowItems), x, key, rounds))
	end, err := s.RecordTimed()
	t.must(err)
	t.must(end.Wait(t.ctx))
	t.must(start.Wait(t.ctx))
	onHost := time.Since(began)

	mixAll(want, key, rounds)
	expect(t, s, "a launch between timed events", x, want)
	onDevice, err := queue.Elapsed(start, end)
	t.must(err)
	// The margin allows for the two clocks' rates and ticks.
	most := onHost + onHost/4 + 20*time.Millisecond
	if onDevice < least || onDevice > most {
		t.failf("events timed a launch at %v, which took %v on the host's clock", onDevice, onHost)
	}
}
