package subgroup

import (
	"iter"
	"slices"

	"github.com/hoist-gpu/hoist/internal/workgroup"
	"github.com/hoist-gpu/hoist/kernels"
)

// The kernel compiler replaces each exported function of this file, so these bodies run only on the CPU.

func values[T any](v kernels.ItemVar[T]) []T { return workgroup.Var[T](v).All() }

// runs yields the values of each sub-group.
func runs[T any](s Split, v kernels.ItemVar[T]) iter.Seq[[]T] {
	return slices.Chunk(values(v), s.Size())
}

func fill[T any](run []T, v T) {
	for i := range run {
		run[i] = v
	}
}

// Sum gives each item the sum of v over its sub-group.
func Sum[T kernels.Number](s Split, v kernels.ItemVar[T]) {
	for run := range runs(s, v) {
		fill(run, workgroup.Sum(run))
	}
}

// Min gives each item the least of v over its sub-group, as the built-in min does.
func Min[T kernels.Number](s Split, v kernels.ItemVar[T]) {
	for run := range runs(s, v) {
		fill(run, slices.Min(run))
	}
}

// Max gives each item the greatest of v over its sub-group, as the built-in max does.
func Max[T kernels.Number](s Split, v kernels.ItemVar[T]) {
	for run := range runs(s, v) {
		fill(run, slices.Max(run))
	}
}

// Reduce gives each item the combination of v over its sub-group. f is as for [kernels.Reduce].
func Reduce[T any](s Split, v kernels.ItemVar[T], f func(a, b T) T) {
	for run := range runs(s, v) {
		fill(run, workgroup.Tree(run, f))
	}
}

// ExclusiveScan gives each item the sum of the values of the lanes before its own.
func ExclusiveScan[T kernels.Number](s Split, v kernels.ItemVar[T]) {
	for run := range runs(s, v) {
		workgroup.SumsFrom(run, 0)
	}
}

// InclusiveScan is [ExclusiveScan], but counts each item's own value too.
func InclusiveScan[T kernels.Number](s Split, v kernels.ItemVar[T]) {
	for run := range runs(s, v) {
		workgroup.RunningSums(run)
	}
}

// ExclusiveScanFunc gives each item the combination of first and the values of the lanes
// before its own. f is as for [kernels.Reduce].
func ExclusiveScanFunc[T any](s Split, v kernels.ItemVar[T], first T, f func(a, b T) T) {
	for run := range runs(s, v) {
		workgroup.ScanFrom(run, first, f)
	}
}

// Broadcast gives each item the value of that lane. A sub-group that has no such lane keeps its values.
func Broadcast[T any](s Split, v kernels.ItemVar[T], lane int) {
	for run := range runs(s, v) {
		if lane >= 0 && lane < len(run) {
			fill(run, run[lane])
		}
	}
}

// Shuffle gives each item the value of the lane that its own from names. If there
// is no such lane, the item keeps its value.
func Shuffle[T any](s Split, v kernels.ItemVar[T], from kernels.ItemVar[int]) {
	var before [workgroup.Lanes]T
	lanes := values(from)
	for run := range runs(s, v) {
		copy(before[:], run)
		for i, lane := range lanes[:len(run)] {
			if lane >= 0 && lane < len(run) {
				run[i] = before[lane]
			}
		}
		lanes = lanes[len(run):]
	}
}

// Any sets v, for each item, to whether it was true for some item of the sub-group.
func Any(s Split, v kernels.ItemVar[bool]) {
	for run := range runs(s, v) {
		fill(run, slices.Contains(run, true))
	}
}

// All sets v, for each item, to whether it was true for every item of the sub-group.
func All(s Split, v kernels.ItemVar[bool]) {
	for run := range runs(s, v) {
		fill(run, !slices.Contains(run, false))
	}
}

// Ballot gives each item a mask, in which bit i is set if v is true for lane i of its sub-group.
func Ballot(s Split, masks kernels.ItemVar[uint32], v kernels.ItemVar[bool]) {
	votes := values(v)
	for run := range runs(s, masks) {
		fill(run, lanesWith(votes[:len(run)], true))
		votes = votes[len(run):]
	}
}

// Match gives each item a mask, in which bit i is set if lane i of its sub-group has the same v as itself.
func Match[T kernels.Integer](s Split, masks kernels.ItemVar[uint32], v kernels.ItemVar[T]) {
	// The two variables may be one.
	var keys [workgroup.Lanes]T
	rest := values(v)
	for run := range runs(s, masks) {
		copy(keys[:], rest[:len(run)])
		for i := range run {
			run[i] = lanesWith(keys[:len(run)], keys[i])
		}
		rest = rest[len(run):]
	}
}

func lanesWith[T comparable](run []T, wanted T) (mask uint32) {
	for lane, v := range run {
		if v == wanted {
			mask |= 1 << lane
		}
	}
	return mask
}
