package queue_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// stale is what the last user of a reused block writes to it.
const stale uint32 = 9

// reusedBlock returns a buffer whose memory a command of the stalled stream
// owner has yet to fill with stale, on behalf of a buffer that is closed.
func (r *rig) reusedBlock(owner *queue.Stream) memory.Buffer[uint32] {
	first := must(memory.Alloc[uint32](r.dev, words))(r)
	address := must(first.Address())(r)
	r.ok(queue.Fill(owner, first, stale))
	r.ok(first.Close())
	second := must(queue.Alloc[uint32](owner, words))(r)
	require.Equal(r, address, must(second.Address())(r), "the block is reused")
	return second
}

func TestACommandWaitsForTheLastUserOfAReusedBlock(t *testing.T) {
	type buffer = memory.Buffer[uint32]
	values := series(1, 8)
	for name, c := range map[string]struct {
		// use enqueues on r.s. other is a buffer of sevens.
		use  func(r *rig, reused, other buffer) error
		want uint32
	}{
		"a launch": {func(r *rig, reused, _ buffer) error { return r.mix(r.s, reused, 1) }, mixed(stale, 1)},
		"a batch":  {func(r *rig, reused, _ buffer) error { return r.mixInBatch(r.s, reused, values...) }, mixed(stale, values...)},
		"a launch in the midst of a batch": {func(r *rig, reused, other buffer) error {
			return r.s.Batch(func() error {
				r.ok(r.mix(r.s, other, values...))
				r.ok(r.mix(r.s, reused, 1))
				return r.mix(r.s, other, values...)
			})
		}, mixed(stale, 1)},
		"a replay": {func(r *rig, reused, _ buffer) error { return r.s.Replay(r.mixGraph(reused, values...)) }, mixed(stale, values...)},
		"a copy":   {func(r *rig, reused, other buffer) error { return queue.Copy(r.s, reused, other) }, 7},
		"a fill":   {func(r *rig, reused, _ buffer) error { return queue.Fill(r.s, reused, 7) }, 7},
		"an upload": {func(r *rig, reused, _ buffer) error {
			return queue.Upload(r.s, reused, slices.Repeat([]uint32{7}, words))
		}, 7},
	} {
		t.Run(name, func(t *testing.T) {
			withEachSignOfProgress(t, func(r *rig) {
				other, owner := r.buffer(7), r.stream()
				release := r.stall(owner)
				reused := r.reusedBlock(owner)
				r.ok(c.use(r, reused, other))
				// A command that did not wait has run once this returns, and the stale write then undoes it.
				r.gpu.Settle()
				assert.False(r, must(r.s.Query())(r), "the stream has finished")
				release()
				r.ok(owner.Sync(r.ctx))
				r.expect(c.want, reused)
			})
		})
	}
}
