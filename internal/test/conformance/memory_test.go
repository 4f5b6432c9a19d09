package conformance_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestDataTravelsBetweenEveryKindOfMemory(t *testing.T) {
	r := start(t)
	for _, from := range kinds {
		for _, to := range kinds {
			r.run(fmt.Sprintf("%s to %s", from, to), func(r *rig) {
				// The largest goes to a copy engine, and is shared among workers.
				for _, n := range []int{1, 4099, 2<<20 + 3} {
					data, want := random[byte](r, n+5), random[byte](r, n+9)
					src, dst := uploadTo(r, from, data), uploadTo(r, to, want)
					r.ok(queue.Copy(r.s, must(dst.View(7, n+7))(r), must(src.View(3, n+3))(r)))
					copy(want[7:], data[3:n+3])
					expect(r, want, dst)
					expect(r, data[1:], must(src.View(1, n+5))(r))
					r.ok(errors.Join(src.Close(), dst.Close()))
				}
			})
		}
		r.run(fmt.Sprintf("within one %s buffer", from), func(r *rig) {
			data := random[uint64](r, 200)
			b := uploadTo(r, from, data)
			r.ok(queue.Copy(r.s, must(b.View(100, 200))(r), must(b.View(0, 100))(r)))
			copy(data[100:], data[:100])
			r.ok(queue.Upload(r.s, must(b.View(50, 52))(r), []uint64{1, 2}))
			data[50], data[51] = 1, 2
			expect(r, data, b)
		})
	}
}

func TestTheHostReachesPinnedAndSharedMemory(t *testing.T) {
	r := start(t)
	for _, k := range []kind{pinnedMemory, sharedMemory} {
		r.run(string(k), func(r *rig) {
			data, got := random[uint32](r, 300_000), make([]uint32, 300_000)
			b := must(tryAlloc[uint32](r.dev, k, len(data)))(r)
			r.ok(b.Write(data))
			r.ok(b.Read(got))
			assert.True(r, slices.Equal(data, got))
			if k == sharedMemory {
				r.ok(queue.Prefetch(r.s, b))
			}
			r.mix(r.s, b, 1)
			r.sync()
			r.ok(b.Read(got))
			same(r, mixed(data, 1), got)

			view := must(b.View(10, 20))(r)
			assert.Equal(r, must(b.Address())(r)+40, must(view.Address())(r))
			direct := must(view.UnsafeSlice())(r)
			same(r, got[10:20], direct)
			direct[0], got[10] = 77, 77
			expect(r, got, b)
		})
	}
}

// fillCase fills views that start at each offset from an aligned address.
func fillCase[T comparable](r *rig) {
	size := layout.Size[T]()
	r.run(fmt.Sprintf("%d bytes aligned to %d", size, reflect.TypeFor[T]().Align()), func(r *rig) {
		var zero, twoBytes T
		for i, at := 0, layout.Bytes(unsafe.Slice(&twoBytes, 1)); i < size; i++ {
			at[i] = byte(1 + i%2)
		}
		for _, k := range kinds {
			for _, c := range []struct{ offset, n int }{{0, 1}, {0, 1000}, {1, 1000}, {2, 3}, {4, 17}, {8, 300_000 / size}} {
				offset := c.offset * reflect.TypeFor[T]().Align()
				want := random[byte](r, offset+c.n*size+9)
				b := uploadTo(r, k, want)
				view := must(memory.Cast[T](must(b.View(offset, offset+c.n*size))(r)))(r)
				for _, value := range []T{random[T](r, 1)[0], zero, twoBytes} {
					r.ok(queue.Fill(r.s, view, value))
					copy(want[offset:], layout.Bytes(slices.Repeat([]T{value}, c.n)))
					require.True(r, same(r, want, download(r, b)), "%d elements at byte %d of %s memory", c.n, offset, k)
				}
				r.ok(b.Close())
			}
		}
	})
}

func TestFillTakesAnyElementAtAnyAlignment(t *testing.T) {
	r := start(t)
	for _, test := range []func(*rig){
		fillCase[byte], fillCase[uint16], fillCase[[2]byte], fillCase[[3]byte], fillCase[uint32], fillCase[[4]byte],
		fillCase[uint64], fillCase[[8]byte], fillCase[[3]uint32], fillCase[[2]uint64], fillCase[[16]byte],
		fillCase[[17]byte], fillCase[[256]byte],
	} {
		test(r)
	}
}

const smallChunk, smallLimit = 4 << 10, 16 << 10

func TestTransfersLargerThanTheStagingArriveWhole(t *testing.T) {
	for _, opts := range []engine.Options{
		{StagingChunk: smallChunk, StagingLimit: smallLimit},
		{StagingChunk: 5000, StagingLimit: 5000, CopyEngineMin: 1},
		{StagingChunk: 1 << 20, StagingLimit: 2 << 20, CopyEngineMin: engine.Off},
	} {
		t.Run(fmt.Sprintf("chunks of %d within %d", opts.StagingChunk, opts.StagingLimit), func(t *testing.T) {
			r, chunk := startWith(t, opts), int(opts.StagingChunk)
			for _, k := range []kind{deviceMemory, sharedMemory, pinnedMemory} {
				for _, n := range []int{chunk - 1, chunk, chunk + 1, min(scaled(700)*chunk, 9<<20) + 13} {
					first, second, got := random[byte](r, n), random[byte](r, n), make([]byte, n)
					b := uploadTo(r, k, first)
					r.ok(queue.Download(r.s, got, b))
					r.ok(queue.Upload(r.s, b, second))
					expect(r, second, b)
					same(r, first, got)
					r.ok(b.Close())
				}
				if pinned := r.usage().Pinned; k == deviceMemory {
					assert.Zero(t, pinned.InUse, "staging came back")
					// Each direction has the limit, and blocks are rounded up.
					assert.LessOrEqual(t, pinned.Cached, 4*opts.StagingLimit)
				}
			}
			b, value := alloc[[3]byte](r, 100_000), [3]byte{1, 2, 3}
			r.ok(queue.Fill(r.s, b, value))
			expect(r, slices.Repeat([][3]byte{value}, b.Len()), b)
		})
	}
}

func TestStagingStaysWithinItsLimitBehindAGate(t *testing.T) {
	startWith(t, engine.Options{StagingChunk: smallChunk, StagingLimit: smallLimit}).gates(func(r *rig, block func(*queue.Stream) func()) {
		data := random[byte](r, 20*smallLimit)
		src, dst, got := upload(r, data), alloc[byte](r, len(data)), make([]byte, len(data))
		r.sync()
		release := block(r.s)
		before := r.usage().Pinned.InUse
		staged := func() int64 { return r.usage().Pinned.InUse - before }
		r.ok(queue.Download(r.s, got, src))
		downloading := staged()
		assert.LessOrEqual(r, downloading, int64(smallLimit))
		uploaded := r.background(func() error { return queue.Upload(r.s, dst, data) })
		r.eventually("the upload has taken its share", func() bool { return staged() >= downloading+smallLimit })
		assert.Equal(r, downloading+smallLimit, staged())
		release()
		r.ok(uploaded())
		expect(r, data, dst)
		same(r, data, got)
	})
}

func TestUploadHasReadItsSliceWhenItReturns(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		for _, k := range kinds {
			want := random[uint32](r, 50_000)
			b := must(tryAlloc[uint32](r.dev, k, len(want)))(r)
			release := block(r.s)
			src := slices.Clone(want)
			r.ok(queue.Upload(r.s, b, src))
			clear(src)
			for range 3 {
				runtime.GC()
				runtime.KeepAlive(random[uint32](r, len(want)))
			}
			release()
			expect(r, want, b)
		}
	})
}

func TestADownloadKeepsItsSliceAliveAndThenLetsItGo(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		for _, k := range kinds {
			b := uploadTo(r, k, random[uint32](r, 50_000))
			release := block(r.s)
			dst := make([]uint32, b.Len())
			alive := weak.Make(&dst[0])
			r.ok(queue.Download(r.s, dst, b))
			runtime.GC()
			assert.NotNil(r, alive.Value())
			release()
			r.sync()
			r.afterGC("the slice is collected", func() bool { return alive.Value() == nil })
		}
	})
}

func TestABufferWhoseLastUseIsACopyOutlivesIt(t *testing.T) {
	r := startRunning(t)
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	other := r.stream()
	for round := range 30 {
		want := random[uint32](r, 20_000)
		dst, release := alloc[uint32](r, len(want)), func() {}
		src := uploadTo(r, kinds[round%len(kinds)], want)
		r.sync()
		if round%2 == 0 {
			release = r.hold(r.s)
		}
		r.ok(queue.Copy(r.s, dst, src))
		runtime.GC()
		scribble := must(tryAlloc[uint32](r.dev, kinds[round%len(kinds)], len(want)))(t)
		r.ok(queue.Fill(other, scribble, 0))
		r.ok(other.Sync(r.ctx))
		release()
		expect(r, want, dst)
	}
}

func TestAFiveGiBBufferIsRightBeyondFourOrRefused(t *testing.T) {
	need(t, !race || !onCPU(), "less memory than the race detector takes for 5 GiB")
	need(t, math.MaxInt > math.MaxInt32, "64-bit addresses")
	// Go would clear so large a block before it reused it.
	if onCPU() && !inChild(t) {
		return
	}
	r := start(t)
	gib := 1 << 28 // in elements
	b, err := memory.Alloc[uint32](r.dev, 5*gib)
	if target.MaxAlloc < 5<<30 {
		refused(t, err, devices.ErrOutOfMemory, fmt.Sprint(target.MaxAlloc), "in one buffer")
		return
	}
	if setup == "intel-dg1" && onLevelZero() && err != nil {
		// The driver reports more memory there than it then hands out.
		refused(t, err, devices.ErrOutOfMemory, "5368709120 bytes", "zeMemAllocDevice")
		return
	}
	r.ok(err)
	low, high := must(b.View(0, 4))(t), must(b.View(4*gib, 4*gib+4))(t)
	r.ok(queue.Fill(r.s, low, 1))
	r.ok(queue.Upload(r.s, high, []uint32{2, 3, 4, 5}))
	r.launch("store", kernels.Over(1), b, int64(4*gib+1), uint32(6))
	r.launch("store", kernels.Over(1), b, int64(5*gib-1), uint32(7))
	r.ok(queue.Copy(r.s, must(high.View(2, 3))(t), must(b.View(5*gib-1, 5*gib))(t)))
	expect(r, []uint32{2, 6, 7, 5}, high)
	expect(r, []uint32{1, 1, 1, 1}, low)
}
