package fast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

// shape is the size of a group.
type shape [3]int

func (s shape) len() int                     { return s[0] * s[1] * s[2] }
func (s shape) grid(groups int) kernels.Grid { return kernels.Groups(groups, 1, 1).Group(s[:]...) }
func (s shape) String() string               { return fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]) }

// launchShapes are for kernels that declare no size.
var launchShapes = []shape{{1, 1, 1}, {7, 1, 1}, {32, 1, 1}, {33, 1, 1}, {100, 1, 1}, {256, 1, 1}, {1024, 1, 1}, {16, 4, 1}, {5, 7, 3}}

// eachShape runs a subtest for each of launchShapes, and skips those that are too large for the kernel.
func eachShape(t *testing.T, kernel string, test func(*testing.T, shape)) {
	t.Helper()
	for _, s := range launchShapes {
		t.Run(kernel+"/"+s.String(), func(t *testing.T) {
			limits := rig.Must(rig.Must(prog.Kernel(kernel))(t).Limits(rig.Target))(t)
			rig.Need(t, s.len() <= limits.MaxGroupItems, "a device that takes such groups")
			test(t, s)
		})
	}
}

func positions(s shape, groups int) []position {
	var group []position
	for z := range s[2] {
		for y := range s[1] {
			for x := range s[0] {
				group = append(group, position{len(group), s.len(), x, y, z})
			}
		}
	}
	return slices.Repeat(group, groups)
}

func TestRankCountsTheItemsWithTheFirstAxisFastest(t *testing.T) {
	eachShape(t, "Locate", func(t *testing.T, s shape) {
		r := rig.Start(t)
		out := rig.Upload(r, rig.Zeros[position](2*s.len()))
		r.OK(prog.Locate(r.Stream, s.grid(2), out.Buffer))
		equalElements(t, positions(s, 2), out.Contents(r))
	})
}

func TestRequireSizeGivesAKernelItsSizeOnEveryDevice(t *testing.T) {
	for name, s := range map[string]shape{"LocateInRow": {96, 1, 1}, "LocateInBlock": {5, 7, 3}} {
		t.Run(name, func(t *testing.T) {
			k := rig.Must(prog.Kernel(name))(t)
			for _, r := range []*rig.Rig{rig.Start(t), rig.StartOn(t, rig.Host)} {
				for _, grid := range []kernels.Grid{kernels.Groups(2), kernels.Over(s[0] + 1), s.grid(2)} {
					out := rig.Upload(r, rig.Zeros[position](2*s.len()))
					r.OK(r.Stream.Launch(k, grid, out.Buffer))
					equalElements(t, positions(s, 2), out.Contents(r))
				}
				out := rig.Upload(r, rig.Zeros[position](32))
				assert.ErrorIs(t, r.Stream.Launch(k, kernels.Groups(1).Group(32), out.Buffer), devices.ErrBadArgument)
			}
		})
	}
}

func TestIndicesSharesEachIndexOutOnce(t *testing.T) {
	const groups, room = 3, 3500
	eachShape(t, "Visit", func(t *testing.T, s shape) {
		r := rig.Start(t)
		stride := groups * s[0]
		for _, n := range []int{math.MinInt, -1 << 32, -1, 0, 1, stride - 1, stride, stride + 1, 700} {
			want := make([]visit, room)
			for i := range n {
				if i%10 != 9 {
					want[i] = visit{Count: int32(s[1] * s[2]), Item: int32(i % stride), Turn: int32(1 + i/stride)}
				}
			}
			visits := rig.Upload(r, rig.Zeros[visit](room))
			r.OK(prog.Visit(r.Stream, s.grid(groups), n, visits.Buffer))
			equalElements(t, want, visits.Contents(r))
		}
	})
}

func TestALoopOverIndicesEndsInABarrier(t *testing.T) {
	r := rig.Start(t)
	values := draw(1000, (*rand.Rand).Int32)
	x := rig.Upload(r, values)
	r.OK(prog.Mirror(r.Stream, kernels.Groups(1).Group(96), x.Buffer, kernels.Local[int32](len(values))))
	got := x.Contents(r)
	slices.Reverse(got)
	equalElements(t, values, got)
}

func TestLoadsAheadOfACheckKeepTheirValuesAndTheOrderOfFailures(t *testing.T) {
	keys, extra := rig.Slice[uint8]{2, 0, 2, 1}, rig.Slice[int32]{100, 200, 300, 400}
	values := rig.Slice[weighted]{{1, 5}, {1, 6}, {1, 7}, {1, 8}}
	rig.Agree(t, "Scatter", kernels.Groups(1), rig.Zeros[int32](3), keys, values, extra)

	for want, c := range map[string]struct{ sums, values int }{"[3] with length 3": {3, 3}, "[2] with length 2": {2, 0}} {
		r := rig.Start(t)
		sums := rig.Upload(r, rig.Zeros[int32](c.sums))
		r.OK(prog.Scatter(r.Stream, kernels.Groups(1).Group(1), sums.Buffer,
			rig.Upload(r, keys).Buffer, rig.Upload(r, values[:c.values]).Buffer, rig.Upload(r, extra).Buffer))
		assert.ErrorContains(t, r.Sync(), want)
	}
}
