package conformance_test

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// blockSize is a size that the pool does not round.
const blockSize = 64 << 10

func TestThePoolReusesAClosedBuffer(t *testing.T) {
	r := startTraced(t)
	for _, k := range kinds {
		first := must(tryAlloc[byte](r.dev, k, blockSize))(t)
		address := must(first.Address())(t)
		assert.Equal(t, memory.PoolUsage{InUse: blockSize, Misses: 1}, k.in(r.usage()))
		r.ok(first.Close())
		assert.Equal(t, memory.PoolUsage{Cached: blockSize, Misses: 1}, k.in(r.usage()))

		calls := r.log.count("")
		second := must(tryAlloc[uint32](r.dev, k, blockSize/4-1))(t)
		assert.Equal(t, calls, r.log.count(""), "driver calls")
		assert.Equal(t, address, must(second.Address())(t))

		// The old handle has no power over the block's new owner.
		r.ok(first.Close())
		assert.ErrorIs(t, queue.Fill(r.s, first, 0), devices.ErrClosed)
		assert.Equal(t, memory.PoolUsage{InUse: blockSize, Hits: 1, Misses: 1}, k.in(r.usage()))
	}
}

func TestABusyBufferIsNotReusedUntilItsWorkEnds(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, got := random[uint32](r, blockSize/4), make([]uint32, blockSize/4)
		busy, other := upload(r, data), r.stream()
		defer other.Close()
		address := must(busy.Address())(r)
		r.ok(r.prog.Build(r.ctx, r.dev))
		release := block(r.s)
		r.mix(r.s, busy, 1)
		r.ok(queue.Download(r.s, got, busy))
		r.ok(busy.Close())
		assert.EqualValues(r, blockSize, r.usage().Device.Pending)

		fresh := []memory.Buffer[uint32]{alloc[uint32](r, len(data)), must(queue.Alloc[uint32](other, len(data)))(r)}
		for _, b := range fresh {
			assert.NotEqual(r, address, must(b.Address())(r))
			r.ok(queue.Fill(other, b, 9))
		}
		release()
		r.ok(other.Sync(r.ctx))
		r.sync()
		same(r, mixed(data, 1), got)
		for _, b := range fresh {
			expect(r, slices.Repeat([]uint32{9}, len(data)), b)
		}
		assert.Zero(r, r.usage().Device.Pending)
	})
}

func TestABufferWaitsForEveryStreamThatUsesIt(t *testing.T) {
	r := start(t)
	b, streams := alloc[byte](r, blockSize), []*queue.Stream{r.s, r.stream(), r.stream(), r.stream(), r.stream(), r.stream()}
	var releases []func()
	for i, s := range streams {
		releases = append(releases, r.hold(s))
		r.ok(queue.Fill(s, must(b.View(i, i+1))(t), 1))
	}
	r.ok(b.Close())
	for _, i := range r.rng.Perm(len(streams)) {
		assert.Equal(t, memory.PoolUsage{Pending: blockSize, Misses: 1}, r.usage().Device)
		releases[i]()
		r.ok(streams[i].Sync(r.ctx))
	}
	r.eventually("the block is cached", func() bool { return r.usage().Device == memory.PoolUsage{Cached: blockSize, Misses: 1} })
}

func TestStreamOrderedAllocationReusesOneBlockWithoutWaiting(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		r.ok(r.prog.Build(r.ctx, r.dev))
		r.ok(memory.Trim(r.dev))
		release := block(r.s)
		before := r.usage().Device.Misses
		got := make([][]uint32, 20)
		for i := range got {
			b := must(queue.Alloc[uint32](r.s, 1000))(r)
			got[i] = make([]uint32, b.Len())
			r.ok(queue.Fill(r.s, b, uint32(i)))
			r.mix(r.s, b, 1)
			r.ok(queue.Download(r.s, got[i], b))
			r.ok(b.Close())
		}
		assert.Equal(r, before+1, r.usage().Device.Misses)
		release()
		r.sync()
		for i := range got {
			same(r, slices.Repeat([]uint32{uint32(i)*31 + 1}, 1000), got[i])
		}
	})
}

func TestAnotherStreamWaitsForTheEarlierOwnerOfAStreamOrderedBuffer(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		r.ok(r.prog.Build(r.ctx, r.dev))
		other := r.stream()
		defer other.Close()
		const n = 1000
		nines := slices.Repeat([]uint32{9}, n)
		source := upload(r, nines)
		for name, write := range map[string]func(memory.Buffer[uint32]) error{
			"fill":   func(b memory.Buffer[uint32]) error { return queue.Fill(other, b, 9) },
			"upload": func(b memory.Buffer[uint32]) error { return queue.Upload(other, b, nines) },
			"copy":   func(b memory.Buffer[uint32]) error { return queue.Copy(other, b, source) },
		} {
			data, got := random[uint32](r, n), make([]uint32, n)
			first := upload(r, data)
			r.sync()
			r.ok(memory.Trim(r.dev))
			address := must(first.Address())(r)
			release := block(r.s)
			r.mix(r.s, first, 1)
			r.ok(queue.Download(r.s, got, first))
			r.ok(first.Close())
			second := must(queue.Alloc[uint32](r.s, n))(r)
			require.Equal(r, address, must(second.Address())(r))
			r.ok(write(second))
			assert.False(r, must(other.Query())(r), name)
			release()
			r.ok(other.Sync(r.ctx))
			expect(r, nines, second)
			same(r, mixed(data, 1), got)
		}
	})
}

func TestThePoolKeepsNoMoreThanItsLimits(t *testing.T) {
	limits := engine.PoolOptions{Limit: 4 * blockSize, MaxBlock: 2 * blockSize}
	r := startWith(t, engine.Options{DevicePool: limits, PinnedPool: limits, SharedPool: engine.PoolOptions{Limit: engine.Off}})
	for k, kept := range map[kind]int64{deviceMemory: 4 * blockSize, pinnedMemory: 4 * blockSize, sharedMemory: 0} {
		r.ok(must(tryAlloc[byte](r.dev, k, 3*blockSize))(t).Close())
		assert.Zero(t, k.in(r.usage()).Cached, "a %s block over MaxBlock", k)
		var buffers []memory.Buffer[byte]
		for range 10 {
			buffers = append(buffers, must(tryAlloc[byte](r.dev, k, blockSize))(t))
		}
		for _, b := range buffers {
			r.ok(b.Close())
		}
		assert.Equal(t, memory.PoolUsage{Cached: kept, Misses: 11}, k.in(r.usage()), k)
	}
}

func TestABusyBufferOverTheLimitIsFreedThoughNobodyWaits(t *testing.T) {
	needGPU(t)
	r := startWith(t, engine.Options{DevicePool: engine.PoolOptions{Limit: engine.Off}, Logger: slog.New(&recorder{trace: true})})
	b, release := alloc[byte](r, blockSize), r.hold(r.s)
	r.ok(queue.Fill(r.s, b, 1))
	r.ok(b.Close())
	assert.Zero(t, r.log.count("MemFree"))
	release()
	r.eventually("the block is freed", func() bool { return r.log.count("MemFree") == 1 })
}

func TestTrimFreesWhatIsCachedAndNothingElse(t *testing.T) {
	r := startTraced(t)
	data := random[byte](r, blockSize)
	var open []memory.Buffer[byte]
	for _, k := range kinds {
		open = append(open, must(tryAlloc[byte](r.dev, k, blockSize))(t))
		r.ok(must(tryAlloc[byte](r.dev, k, blockSize))(t).Close())
	}
	r.ok(memory.Trim(r.dev))
	if !onCPU() {
		assert.Equal(t, len(kinds), r.log.count("MemFree"))
	}
	u := r.usage()
	assert.Equal(t, target.Memory, u.Total)
	assert.Less(t, u.Free, u.Total)
	for i, k := range kinds {
		assert.Equal(t, memory.PoolUsage{InUse: blockSize, Misses: 2}, k.in(u))
		r.ok(queue.Upload(r.s, open[i], data))
		expect(r, data, open[i])
	}
}

func TestThePoolEmptiesItselfBeforeItRunsOutOfMemory(t *testing.T) {
	need(t, onTestDriver() || target.Backend == "cuda", "a device whose memory can be filled without filling the host's")
	r := startWith(t, engine.Options{DevicePool: engine.PoolOptions{Limit: target.Memory}})
	tenth := int(r.usage().Free / 10)
	r.ok(alloc[byte](r, 6*tenth).Close())
	require.GreaterOrEqual(t, r.usage().Device.Cached, int64(6*tenth))
	b := alloc[byte](r, 7*tenth)
	assert.Zero(t, r.usage().Device.Cached)

	err := errOf(memory.Alloc[byte](r.dev, 6*tenth))
	refused(t, err, devices.ErrOutOfMemory, target.ID, fmt.Sprint(r.usage().Device.InUse))
	assert.ErrorAs(t, err, new(*devices.DriverError))

	// It also waits for a closed buffer to leave the device.
	r.ok(alloc[byte](r, blockSize).Close())
	release := r.hold(r.s)
	r.ok(queue.Fill(r.s, must(b.View(0, 1))(t), 1))
	r.ok(b.Close())
	allocated := r.background(func() error { return errOf(memory.Alloc[byte](r.dev, 6*tenth)) })
	r.eventually("the allocation has emptied the pool", func() bool { return r.usage().Device.Cached == 0 })
	release()
	r.ok(allocated())
	r.stillWorks()
}
