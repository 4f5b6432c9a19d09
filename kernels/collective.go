package kernels

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/workgroup"
)

// The kernel compiler replaces each function of this file, so these bodies run only on the CPU.

// Integer is any type of integer.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Number is any type of integer or float.
type Number interface {
	Integer | ~float32 | ~float64
}

// Sum returns the sum of v over the group, and leaves v as it is.
//
// Like every collective, it is called between item loops, in a group of any
// size. The order of its additions depends only on that size.
func Sum[T Number](g Group, v ItemVar[T]) T {
	all := v.all()
	total := workgroup.Sum(all[:min(workgroup.Lanes, len(all))])
	for i := workgroup.Lanes; i < len(all); i += workgroup.Lanes {
		total += workgroup.Sum(all[i:min(i+workgroup.Lanes, len(all))])
	}
	return total
}

// Min returns the least of v over the group, as the built-in min does.
func Min[T Number](g Group, v ItemVar[T]) T { return slices.Min(v.all()) }

// Max returns the greatest of v over the group, as the built-in max does.
func Max[T Number](g Group, v ItemVar[T]) T { return slices.Max(v.all()) }

// Reduce returns the combination of v over the group, and leaves v as it is.
//
// f must be associative, and change nothing: it may be called more than once
// for the same values. It need not commute, since a comes from items of lower
// [Item.Rank] than b.
func Reduce[T any](g Group, v ItemVar[T], f func(a, b T) T) T {
	all := v.all()
	total := workgroup.Tree(all[:min(workgroup.Lanes, len(all))], f)
	for i := workgroup.Lanes; i < len(all); i += workgroup.Lanes {
		total = f(total, workgroup.Tree(all[i:min(i+workgroup.Lanes, len(all))], f))
	}
	return total
}

// ExclusiveScan gives each item the sum of the values of those of lower [Item.Rank], and returns the total.
func ExclusiveScan[T Number](g Group, v ItemVar[T]) (total T) {
	for run := range slices.Chunk(v.all(), workgroup.Lanes) {
		own := workgroup.SumsFrom(run, total)
		total += own
	}
	return total
}

// InclusiveScan is [ExclusiveScan], but counts each item's own value too.
func InclusiveScan[T Number](g Group, v ItemVar[T]) (total T) {
	for run := range slices.Chunk(v.all(), workgroup.Lanes) {
		own := workgroup.InclusiveSumsFrom(run, total)
		total += own
	}
	return total
}

// ExclusiveScanFunc is [ExclusiveScan] by f. It sets each item's v to the combination of first
// and the values of all items of lower [Item.Rank]. It returns the combination of
// first and every item's value. f is as for [Reduce].
func ExclusiveScanFunc[T any](g Group, v ItemVar[T], first T, f func(a, b T) T) T {
	total := first
	for run := range slices.Chunk(v.all(), workgroup.Lanes) {
		total = f(total, workgroup.ScanFrom(run, total, f))
	}
	return total
}

// Broadcast returns the value of the item that has that [Item.Rank]. It panics if there is none.
func Broadcast[T any](g Group, v ItemVar[T], rank int) T {
	if rank < 0 || rank >= g.Len() {
		panic("kernels.Broadcast: the group has no item of that rank")
	}
	return v.all()[rank]
}

// Any reports whether v is true for some item of the group.
func Any(g Group, v ItemVar[bool]) bool { return slices.Contains(v.all(), true) }

// All reports whether v is true for every item of the group.
func All(g Group, v ItemVar[bool]) bool { return !slices.Contains(v.all(), false) }
