package conformance_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// These tests cover how streams share the engines of Intel's driver.

// largeCopy is a count of words that takes a copy engine by default.
const largeCopy = 1 << 19

func TestALargeCopyHoldsUpNoOtherStream(t *testing.T) {
	posing(t, []pose{{"24.39", "a770"}, a770On25, lnlOn26, b580On26}, func(t *testing.T) {
		r := start(t)
		data, small := random[uint32](r, largeCopy), random[uint32](r, 100)
		host, large, b := uploadTo(r, pinnedMemory, data), alloc[uint32](r, largeCopy), upload(r, small)
		r.sync()
		copying := r.stream()
		zetest.StallCopyEngines(true)
		release := r.gate(func() { zetest.StallCopyEngines(false) })
		r.ok(queue.Copy(copying, large, host))
		copied := must(copying.Record())(t)

		r.mix(r.s, b, 1)
		expect(r, mixed(small, 1), b)
		assert.False(t, isClosed(copied.Done()), "the copy has finished")
		r.mix(copying, large, 2)
		release()
		r.ok(copying.Sync(r.ctx))
		expect(r, mixed(data, 2), large)
	})
}

func TestALargeCopyWaitsForNoOtherStream(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		data := random[uint32](r, largeCopy+100) // which ends with a small piece when it is staged
		b := upload(r, data)
		r.mix(r.s, b, 1)
		r.sync()
		defer r.spin(r.stream())()
		expect(r, mixed(data, 1), b)
	}, "HOIST_STAGING_CHUNK=1MiB")
}

// largePair returns pinned memory that holds data, and device memory of its size.
func largePair(r *rig) (data []uint32, host, large memory.Buffer[uint32]) {
	data = random[uint32](r, largeCopy)
	return data, uploadTo(r, pinnedMemory, data), alloc[uint32](r, largeCopy)
}

func TestAWaitBetweenACopyAndAKernelHoldsUpNoOtherCopy(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		data, host, large := largePair(r)
		_, otherHost, otherLarge := largePair(r)
		r.sync()
		busy, other := r.stream(), r.stream()
		r.ok(queue.Copy(r.s, large, host))
		release := r.spin(busy)
		r.ok(r.s.WaitFor(must(busy.Record())(t)))
		r.mix(r.s, large, 1)

		r.ok(queue.Copy(other, otherLarge, otherHost))
		r.ok(other.Sync(r.ctx))
		release()
		expect(r, mixed(data, 1), large)
	})
}

func TestAWaitBeforeALargeCopyHoldsUpNoOtherKernel(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		data, host, large := largePair(r)
		back := must(memory.AllocPinned[uint32](r.dev, largeCopy))(t)
		b := upload(r, data[:100])
		r.sync()
		up, down := r.stream(), r.stream()
		zetest.StallCopyEngines(true)
		release := r.gate(func() { zetest.StallCopyEngines(false) })
		r.ok(queue.Copy(up, large, host))
		r.ok(down.WaitFor(must(up.Record())(t)))
		r.ok(queue.Copy(down, back, large))

		r.mix(r.s, b, 1)
		expect(r, mixed(data[:100], 1), b)
		release()
		r.ok(down.Sync(r.ctx))
		same(t, data, must(back.UnsafeSlice())(t))
	})
}

func TestASmallCopyLeavesAnIdleStreamsCopyEngine(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		data, host, large := largePair(r)
		_, otherHost, otherLarge := largePair(r)
		r.ok(queue.Copy(r.s, large, host))
		r.sync()
		zetest.StallCopyEngines(true)
		defer r.gate(func() { zetest.StallCopyEngines(false) })()
		r.ok(queue.Copy(r.stream(), otherLarge, otherHost))
		expect(r, data[:4], must(large.View(0, 4))(t))
	})
}

func TestALargeCopyWaitsForNoOtherStreamAfterWorkThatNobodyAwaited(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		_, host, large := largePair(r)
		r.sync()
		other := r.stream()
		r.ok(queue.Fill(r.s, large, 7))
		// The engine runs in order, so the fill has finished after this.
		r.ok(other.Launch(r.kernel("empty"), kernels.Over(1)))
		r.ok(other.Sync(r.ctx))
		defer r.spin(other)()
		r.ok(queue.Copy(r.s, host, large))
		r.ok(r.s.Sync(r.ctx))
		same(t, slices.Repeat([]uint32{7}, largeCopy), must(host.UnsafeSlice())(t))
	})
}

func TestASmallCopyIsEnqueuedBehindARunningKernel(t *testing.T) {
	posing(t, []pose{a770On25, b580On25, b580On26}, func(t *testing.T) {
		r := start(t)
		data := random[uint32](r, 16)
		for _, up := range []bool{true, false} {
			from, to := uploadTo(r, pinnedMemory, data), alloc[uint32](r, len(data))
			if !up {
				from, to = upload(r, data), must(memory.AllocPinned[uint32](r.dev, len(data)))(t)
			}
			r.sync()
			fresh := r.stream()
			release := r.spin(fresh)
			r.ok(queue.Copy(fresh, to, from))
			release()
			r.ok(fresh.Sync(r.ctx))
			expect(r, data, to)
		}
	})
}
