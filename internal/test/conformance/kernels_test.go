package conformance_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// exactFloats have so few bits that sums of their products are exact, in any
// order and fused or not.
func exactFloats(r *rig, n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(r.rng.IntN(257)-128) / 8
	}
	return data
}

func TestKernelsMatchTheirReferences(t *testing.T) {
	r := start(t)
	for _, k := range kinds {
		r.run(fmt.Sprintf("saxpy in %s memory", k), func(r *rig) {
			for _, n := range []int{1, 255, 1024, 100_003} {
				xs, ys := exactFloats(r, n), exactFloats(r, n)
				y := uploadTo(r, k, ys)
				r.launch("saxpy", kernels.Over(n), float32(2.5), uploadTo(r, k, xs), y, int32(n))
				for i := range ys {
					ys[i] += 2.5 * xs[i]
				}
				expect(r, ys, y)
			}
		})
	}
	r.run("a reduction with local memory and barriers", func(r *rig) {
		const n = 10_007
		data := random[uint32](r, n)
		in := upload(r, data)
		for _, group := range []int{1, 32, 256} {
			want := make([]uint32, (n+group-1)/group)
			for i, v := range data {
				want[i/group] += v
			}
			sums := alloc[uint32](r, len(want))
			r.launch("reduce", kernels.Over(n).Group(group), in, sums, kernels.Local[uint32](group), int32(n))
			expect(r, want, sums)
		}
	})
	r.run("a tiled matrix product", func(r *rig) {
		for _, size := range [][3]int{{1, 1, 1}, {64, 64, 64}, {37, 53, 29}} {
			m, n, k := size[0], size[1], size[2]
			a, b, want := exactFloats(r, m*k), exactFloats(r, k*n), make([]float32, m*n)
			for i := range want {
				for j := range k {
					want[i] += a[i/n*k+j] * b[j*n+i%n]
				}
			}
			c := alloc[float32](r, m*n)
			r.launch("matmul", kernels.Over(n, m).Group(testkernels.Tile, testkernels.Tile),
				upload(r, a), upload(r, b), c, int32(m), int32(n), int32(k))
			expect(r, want, c)
		}
	})
	r.run("a long kernel", func(r *rig) {
		const rounds = 5_000_000
		state := upload(r, []uint32{7})
		r.launch("churn", kernels.Over(1), state, uint32(rounds))
		expect(r, []uint32{testkernels.Churn(7, rounds)}, state)
	})
}

func TestArgumentsArriveWhole(t *testing.T) {
	r := start(t)
	r.run("scalars of every size", func(r *rig) {
		out := alloc[int64](r, 9)
		for _, v := range append(random[int64](r, 8), -1, 0, math.MinInt64) {
			f := r.rng.Float32()
			r.launch("scalars", kernels.Over(1), int8(v), v, int16(v>>8), f, uint8(v>>16), int32(v>>24), uint16(v>>40), uint64(^v), uint32(v>>32), out)
			expect(r, []int64{
				int64(int8(v)), v, int64(int16(v >> 8)), int64(math.Float32bits(f)), int64(uint8(v >> 16)),
				int64(int32(v >> 24)), int64(uint16(v >> 40)), ^v, int64(uint32(v >> 32)),
			}, out)
		}
	})
	r.run("a padded struct", func(r *rig) {
		out := alloc[uint64](r, 7)
		for _, p := range random[testkernels.Padded](r, 8) {
			p.D = r.rng.Float32()
			r.launch("padded", kernels.Over(1), uint8(0xa1), p, uint16(0xb2c3), out)
			expect(r, []uint64{0xa1, uint64(p.A), p.B, uint64(p.C), uint64(math.Float32bits(p.D)), uint64(p.E), 0xb2c3}, out)
		}
	})
	r.run("named types", func(r *rig) {
		type (
			index int64
			word  uint32
		)
		out := upload(r, []word{0, 0})
		r.launch("store", kernels.Over(1), out, index(1), word(9))
		expect(r, []word{0, 9}, out)
	})
	r.run("a null pointer, between buffers", func(r *rig) {
		in, out := upload(r, []uint32{5}), alloc[uint32](r, 1)
		for range 2 {
			r.launch("load_or", kernels.Over(1), nil, uint32(6), out)
			expect(r, []uint32{6}, out)
			r.launch("load_or", kernels.Over(1), in, uint32(6), out)
			expect(r, []uint32{5}, out)
		}
	})
	r.run("a view of a view", func(r *rig) {
		data := random[uint32](r, 1000)
		b := upload(r, data)
		r.mix(r.s, must(must(b.View(101, 900))(r).View(2, 500))(r), 3)
		copy(data[103:], mixed(data[103:601], 3))
		expect(r, data, b)
	})
	r.run("a cast of bytes", func(r *rig) {
		b := upload(r, make([]byte, 8))
		r.launch("store", kernels.Over(1), must(memory.Cast[uint32](b))(r), int64(1), uint32(0x04030201))
		expect(r, []byte{0, 0, 0, 0, 1, 2, 3, 4}, b)
	})
	r.run("an empty buffer", func(r *rig) {
		b := upload(r, []uint32{1, 2})
		r.launch("mix_in", kernels.Over(1), must(b.View(2, 2))(r), uint32(1), int32(0))
		r.launch("mix_in", kernels.Over(1), alloc[uint32](r, 0), uint32(1), int32(0))
		expect(r, []uint32{1, 2}, b)
	})
	r.run("two local arguments", func(r *rig) {
		const group = 50
		most := must(r.kernel("mirror").Limits(r.dev))(r).LocalMemory &^ 127
		for _, high := range []int{group, (most - 128) / 4} {
			data := random[uint32](r, 3*group)
			b := upload(r, data)
			r.launch("mirror", kernels.Groups(3).Group(group), b, kernels.Local[uint8](group), kernels.Local[uint32](high))
			for part := range slices.Chunk(data, group) {
				slices.Reverse(part)
			}
			expect(r, data, b)
		}
	})
	r.gates(func(r *rig, block func(*queue.Stream) func()) {
		// The launch has copied its arguments when it returns.
		out, want := alloc[uint32](r, 20), random[uint32](r, 20)
		release := block(r.s)
		args := []any{out, nil, nil}
		for i, v := range want {
			args[1], args[2] = int64(i), v
			r.launch("store", kernels.Over(1), args...)
		}
		clear(args)
		release()
		expect(r, want, out)
	})
	r.run("from 32 goroutines that share a kernel", func(r *rig) {
		const goroutines, each = 32, 40
		store, want := r.kernel("store"), random[uint32](r, goroutines*each)
		out := alloc[uint32](r, len(want))
		streams := []*queue.Stream{r.s}
		for range 40 { // more than there are kernel handles
			streams = append(streams, r.stream())
		}
		r.concurrently(goroutines, func(g int) error {
			for i := g * each; i < (g+1)*each; i++ {
				if err := streams[i%len(streams)].Launch(store, kernels.Over(1), out, int64(i), want[i]); err != nil {
					return err
				}
			}
			return nil
		})
		for _, s := range streams {
			r.ok(s.Sync(r.ctx))
		}
		expect(r, want, out)
	})
}

// runPlaces checks that each item of extent runs once, with the right indices,
// and returns the size and count of the groups.
func runPlaces(r *rig, grid kernels.Grid, extent [3]int) (size, count [3]uint32) {
	r.Helper()
	out := upload(r, make([]testkernels.Place, extent[0]*extent[1]*extent[2]))
	defer out.Close()
	r.launch("places", grid, must(memory.Cast[uint32](out))(r), int32(extent[0]), int32(extent[1]), int32(extent[2]))
	got := download(r, out)
	size, count = got[0].Size, got[0].Count
	require.NotContains(r, size, uint32(0))
	want := make([]testkernels.Place, len(got))
	for i := range want {
		p := testkernels.Place{Size: size, Count: count, Visits: 1}
		for axis, at := range []int{i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1]} {
			p.Global[axis], p.Local[axis], p.Group[axis] = uint32(at), uint32(at)%size[axis], uint32(at)/size[axis]
		}
		want[i] = p
	}
	same(r, want, got)
	for axis, n := range extent {
		assert.Equal(r, (uint32(n)+size[axis]-1)/size[axis], count[axis], "groups along axis %d", axis)
	}
	return size, count
}

func threeAxes(given []int) [3]int { return [3]int(append(slices.Clone(given), 1, 1)) }

func TestEveryItemOfAGridRunsOnce(t *testing.T) {
	r := startRunning(t)
	limits := must(r.kernel("places").Limits(r.dev))(r)
	for _, extent := range [][]int{{1}, {7}, {4096}, {70_001}, {1, 300}, {300, 1}, {33, 65}, {256, 64}, {1, 1, 500}, {5, 6, 7}, {32, 16, 70}} {
		r.run(fmt.Sprint("a chosen group for ", extent), func(r *rig) {
			size, _ := runPlaces(r, kernels.Over(extent...), threeAxes(extent))
			assert.LessOrEqual(r, int(size[0]*size[1]*size[2]), limits.MaxGroupItems)
			for axis, n := range size {
				assert.True(r, n&(n-1) == 0 || int(n) == threeAxes(extent)[axis], "%d is neither a power of two nor the whole axis", n)
			}
		})
	}
	for _, c := range []struct{ extent, group []int }{
		{[]int{100}, []int{1}}, {[]int{100}, []int{7}}, {[]int{3}, []int{64}}, {[]int{5000}, []int{limits.MaxGroupItems}},
		{[]int{30, 20}, []int{8, 3}}, {[]int{30, 20}, []int{16}}, {[]int{9, 10, 11}, []int{2, 3, 4}},
	} {
		r.run(fmt.Sprint("the group ", c.group, " for ", c.extent), func(r *rig) {
			size, _ := runPlaces(r, kernels.Over(c.extent...).Group(c.group...), threeAxes(c.extent))
			assert.Equal(r, threeAxes(c.group), [3]int{int(size[0]), int(size[1]), int(size[2])})
		})
	}
	r.run("a grid of groups", func(r *rig) {
		_, count := runPlaces(r, kernels.Groups(4, 3, 2).Group(5, 6, 7), [3]int{20, 18, 14})
		assert.Equal(r, [3]uint32{4, 3, 2}, count)
		size, _ := runPlaces(r, kernels.Groups(3), [3]int{3 * limits.GroupItems, 1, 1})
		assert.Equal(r, [3]uint32{uint32(limits.GroupItems), 1, 1}, size)
	})
}
