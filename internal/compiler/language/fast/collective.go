package fast

import "github.com/hoist-gpu/hoist/kernels"

// affine is the map from x to Scale*x + Offset, modulo 256. Composing maps is associative
// and does not commute, so it shows whether a collective keeps its operands in order.
type affine struct{ Scale, Offset uint8 }

func (a affine) then(b affine) affine { return affine{a.Scale * b.Scale, a.Offset*b.Scale + b.Offset} }

// sample has an item's operand for each kind of collective.
type sample struct {
	Float  float32
	Narrow int8
	Vote   bool
	Map    affine
	Wide   uint64
	Lane   int
}

// field returns a variable that holds a part of each item's sample.
func field[T any](g kernels.Group, samples kernels.ItemVar[sample], part func(sample) T) kernels.ItemVar[T] {
	v := kernels.PerItem[T](g)
	for it := range g.Items() {
		*v.Of(it) = part(*samples.Of(it))
	}
	return v
}

func floatOf(s sample) float32 { return s.Float }
func narrowOf(s sample) int8   { return s.Narrow }
func voteOf(s sample) bool     { return s.Vote }
func mapOf(s sample) affine    { return s.Map }
func wideOf(s sample) uint64   { return s.Wide }
func laneOf(s sample) int      { return s.Lane }

func load[T any](g kernels.Group, x []T) kernels.ItemVar[T] {
	v := kernels.PerItem[T](g)
	for it := range g.Items() {
		*v.Of(it) = x[place(g, it)]
	}
	return v
}

// totals has what the collectives return.
type totals struct {
	Sum, Min, Exclusive float32
	Max                 int8
	Inclusive           uint64
	Reduce, Scan        affine
	Broadcast           uint64
	Any, All            bool
}

// scanned has what the scans leave to an item, and the totals as that item sees them.
type scanned struct {
	Exclusive float32
	Inclusive uint64
	Scan      affine
	Totals    totals
}

func collect(g kernels.Group, rank int, in []sample, out []scanned) {
	samples := load(g, in)
	floats, wide, maps := field(g, samples, floatOf), field(g, samples, wideOf), field(g, samples, mapOf)
	votes := field(g, samples, voteOf)
	var all totals
	all.Sum = kernels.Sum(g, floats)
	all.Min = kernels.Min(g, floats)
	all.Max = kernels.Max(g, field(g, samples, narrowOf))
	all.Reduce = kernels.Reduce(g, maps, affine.then)
	all.Broadcast = kernels.Broadcast(g, wide, rank)
	all.Any = kernels.Any(g, votes)
	all.All = kernels.All(g, votes)
	all.Exclusive = kernels.ExclusiveScan(g, floats)
	all.Inclusive = kernels.InclusiveScan(g, wide)
	all.Scan = kernels.ExclusiveScanFunc(g, maps, affine{3, 5}, affine.then)
	for it := range g.Items() {
		out[place(g, it)] = scanned{*floats.Of(it), *wide.Of(it), *maps.Of(it), all}
	}
}

//hoist:kernel
func Collect(g kernels.Group, rank int, in []sample, out []scanned) { collect(g, rank, in, out) }

//hoist:kernel group=256 unchecked
func Collect256(g kernels.Group, rank int, in []sample, out []scanned) { collect(g, rank, in, out) }

//hoist:kernel group=100 unchecked
func Collect100(g kernels.Group, rank int, in []sample, out []scanned) { collect(g, rank, in, out) }

//hoist:kernel group=5x7x3 unchecked
func Collect5x7x3(g kernels.Group, rank int, in []sample, out []scanned) { collect(g, rank, in, out) }

// repeat uses one collective's memory again and again, as often as the group's data says.
func repeat[T float32 | float64](g kernels.Group, x []T) {
	v := load(g, x)
	for kernels.Max(g, v) > 1 {
		total := kernels.InclusiveScan(g, v)
		for it := range g.Items() {
			*v.Of(it) = (*v.Of(it) - total) / -4096
		}
	}
	for it := range g.Items() {
		x[place(g, it)] = *v.Of(it)
	}
}

//hoist:kernel group=32
func Repeat32(g kernels.Group, x []float32) { repeat(g, x) }

//hoist:kernel group=512 unchecked
func Repeat512(g kernels.Group, x []float32) { repeat(g, x) }

//hoist:kernel group=96 unchecked
func RepeatFloat64(g kernels.Group, x []float64) { repeat(g, x) }

// SumOfWholeParts converts floats in a kernel that shuffles, where SPIR-V has other instructions for that.
//
//hoist:kernel group=64
func SumOfWholeParts(g kernels.Group, x []float32, sums []int64) {
	v := kernels.PerItem[int64](g)
	for it := range g.Items() {
		f := x[it.Global()]
		*v.Of(it) = int64(int32(f)) + int64(uint64(max(f, -f)))<<20
	}
	sums[g.ID()] = kernels.Sum(g, v)
}
