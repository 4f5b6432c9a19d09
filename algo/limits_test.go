package algo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// The results are worthless, and a check may fail. But every call ends, and writes only to its own buffers.
func TestDataThatAnotherStreamChangesDoesNoHarm(t *testing.T) {
	r, meddler := rig.Start(t), rig.Start(t)
	rig.NeedDriver(t) // On the CPU this is a race in Go, and kerneltest runs one command at a time.
	n := 60_000
	if quick() {
		n = 4_000_000
	}
	keys, flags := rig.Upload(r, generate[int32](random, n)), rig.Upload(r, make([]bool, n))
	dst, count := rig.Upload(r, make([]int32, n)), rig.Upload(r, []int32{0})
	fresh := rig.Upload(r, generate[int32](random, n))
	r.OK(r.Sync())
	calls := []func() error{
		func() error { return algo.Sort(r.Stream, keys.Buffer) },
		func() error { return algo.ArgSort(r.Stream, dst.Buffer, keys.Buffer) },
		func() error { return algo.Partition(r.Stream, dst.Buffer, count.Buffer, keys.Buffer, flags.Buffer) },
		func() error { return algo.Unique(r.Stream, dst.Buffer, count.Buffer, keys.Buffer) },
		func() error { return algo.InclusiveScan(r.Stream, dst.Buffer, keys.Buffer) },
	}
	for round := range 4 * len(calls) {
		for i := range 10 {
			meddler.OK(queue.Fill(meddler.Stream, keys.Buffer, int32(math.MaxInt32-i)))
			meddler.OK(queue.Fill(meddler.Stream, flags.Buffer, i%2 == 0))
			meddler.OK(queue.Copy(meddler.Stream, keys.Buffer, fresh.Buffer))
			if i == round%3 {
				r.OK(calls[round%len(calls)]())
			}
		}
		meddler.OK(meddler.Sync())
		if err := r.Sync(); err != nil {
			require.ErrorAs(t, err, new(*devices.PanicError))
		}
	}
	keys.Contents(r)
	dst.Contents(r)
	count.Contents(r)
	checkSort(r, generate[int32](random, 9000))
}

func TestCallsWithNoPositionsAreRightBeyond32Bits(t *testing.T) {
	r := rig.Start(t)
	rig.Need(t, quick() && rig.Target != rig.Host && rig.Target.Info().MaxAlloc >= 16<<30, "a real GPU with 16 GiB")
	n := int(min(1<<32+1000, math.MaxInt))
	bytes := rig.Must(memory.Alloc[uint8](rig.Target, n))(t)
	defer bytes.Close()
	last, one := rig.Must(bytes.View(n-3, n))(t), rig.Upload(r, []uint8{0})
	r.OK(queue.Fill(r.Stream, bytes, 1))
	r.OK(queue.Upload(r.Stream, last, []uint8{1, 9, 1}))
	r.OK(algo.Max(r.Stream, one.Buffer, bytes))
	sameBits(r, []uint8{9}, one.Contents(r))
	r.OK(algo.Sum(r.Stream, one.Buffer, bytes))
	sameBits(r, []uint8{uint8(n + 8)}, one.Contents(r))
	r.OK(algo.InclusiveScan(r.Stream, bytes, bytes))
	sameBits(r, []uint8{uint8(n - 2), uint8(n + 7), uint8(n + 8)}, download(r, last))

	// A product whose left factor has that many elements.
	factor := rig.Must(memory.Cast[int8](bytes))(t)
	rows := n / 4096
	r.OK(queue.Fill(r.Stream, factor, 1))
	r.OK(queue.Fill(r.Stream, rig.Must(factor.View(1000+(rows-1)*4096, n))(t), 2))
	product := rig.Must(memory.Alloc[int32](rig.Target, 2*rows))(t)
	defer product.Close()
	a, b := algo.NewMatrix(rig.Must(factor.View(1000, n))(t), rows, 4096), algo.NewMatrix(rig.Upload(r, filled(2*4096, int8(3))).Buffer, 4096, 2)
	r.OK(algo.MatMul(r.Stream, algo.NewMatrix(product, rows, 2), a, b))
	sameBits(r, append(filled(2*rows-2, int32(3*4096)), 6*4096, 6*4096), download(r, product))
}

func TestASortTakesAsManyKeysAsAnInt32Counts(t *testing.T) {
	r := rig.Start(t)
	rig.Need(t, quick() && rig.Target != rig.Host && rig.Target.Info().MaxAlloc >= 40<<30, "a real GPU with 40 GiB")
	const n = math.MaxInt32
	keys := rig.Must(memory.Alloc[int32](rig.Target, n))(t)
	defer keys.Close()
	view := func(from, to int) memory.Buffer[int32] { return rig.Must(keys.View(from, to))(t) }
	r.OK(queue.Fill(r.Stream, keys, -1))
	r.OK(algo.InclusiveScan(r.Stream, keys, keys))
	r.OK(algo.Sort(r.Stream, keys))
	for _, at := range []int{0, n / 2, n - 2} {
		sameBits(r, []int32{int32(at - n), int32(at - n + 1)}, download(r, view(at, at+2)))
	}
}
