package queue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	chunk      = 4 << 10
	chunkWords = chunk / 4
)

var smallStaging = engine.Options{StagingChunk: chunk, StagingLimit: 4 * chunk}

func (r *rig) noStagingIsHeld() {
	r.Helper()
	pinned := must(memory.UsageOf(r.dev))(r).Pinned
	assert.Zero(r, pinned.InUse+pinned.Pending, "bytes of staging")
}

func TestALargeDownloadTakesOnlyItsShareOfStagingAndDoesNotBlock(t *testing.T) {
	r := startWith(t, smallStaging)
	data, got := series(1, 20*chunkWords), make([]uint32, 20*chunkWords)
	b := must(memory.Alloc[uint32](r.dev, len(data)))(t)
	r.ok(queue.Upload(r.s, b, data))
	r.sync()
	release := r.stall(r.s)
	assert.Equal(t, 4, r.callsDuring(fakedriver.Copy, func() { r.ok(queue.Download(r.s, got, b)) }))
	release()
	r.sync()
	assert.Equal(t, data, got)
	r.noStagingIsHeld()
}

func TestATransferThatTheDriverRefusesGivesBackItsStaging(t *testing.T) {
	for _, call := range []fakedriver.Call{fakedriver.Alloc, fakedriver.Copy} {
		t.Run(string(call), func(t *testing.T) {
			r := startWith(t, smallStaging)
			data, got := series(1, 3*chunkWords), make([]uint32, 3*chunkWords)
			b := must(memory.Alloc[uint32](r.dev, len(data)))(t)
			for _, transfer := range []func() error{
				func() error { return queue.Upload(r.s, b, data) },
				func() error { return queue.Download(r.s, got, b) },
			} {
				r.ok(memory.Trim(r.dev))
				// While the stream is stalled, each piece needs staging of its own.
				release := r.stall(r.s)
				r.gpu.Fail(call, 2, nil)
				assert.ErrorAs(t, transfer(), new(*devices.DriverError))
				release()
				r.sync()
				r.noStagingIsHeld()
				r.ok(transfer())
				r.sync()
			}
			assert.Equal(t, data, got)
		})
	}
}

func TestCopyPeerGoesThroughTheHostOnlyWithoutAPeer(t *testing.T) {
	for name, gpu := range map[string]fakedriver.Options{"direct": {}, "through the host": {NoPeer: true}} {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, engine.Options{}, gpu, gpu)
			src, back := r.buffer(7), r.buffer(0)
			far := must(memory.Alloc[uint32](r.eng.Devices()[1], words))(t)
			r.ok(queue.CopyPeer(r.s, far, src))
			r.ok(queue.CopyPeer(r.s, back, far))
			r.expect(7, back)
			assert.Equal(t, gpu.NoPeer, r.fake.GPU(1).Calls(fakedriver.Copy) > 0)
		})
	}
}
