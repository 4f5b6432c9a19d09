package fast

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// exchanged has what each function of package subgroup leaves to an item.
type exchanged struct {
	ID, Lane, Count     int32
	Sum, Max, Inclusive float32
	Min, Exclusive      int8
	Reduce, Scan        affine
	Broadcast           affine
	Shuffle             uint64
	Any, All            bool
	Ballot, Match       uint32
}

func exchange(g kernels.Group, s subgroup.Split, lane int, in []sample, out []exchanged) {
	samples := load(g, in)
	sum, greatest, inclusive := field(g, samples, floatOf), field(g, samples, floatOf), field(g, samples, floatOf)
	subgroup.Sum(s, sum)
	subgroup.Max(s, greatest)
	subgroup.InclusiveScan(s, inclusive)

	least, exclusive := field(g, samples, narrowOf), field(g, samples, narrowOf)
	subgroup.Min(s, least)
	subgroup.ExclusiveScan(s, exclusive)

	reduce, scan, broadcast := field(g, samples, mapOf), field(g, samples, mapOf), field(g, samples, mapOf)
	subgroup.Reduce(s, reduce, affine.then)
	subgroup.ExclusiveScanFunc(s, scan, affine{3, 5}, affine.then)
	subgroup.Broadcast(s, broadcast, lane)

	wide, match := field(g, samples, wideOf), kernels.PerItem[uint32](g)
	subgroup.Match(s, match, wide)
	subgroup.Shuffle(s, wide, field(g, samples, laneOf))

	some, all, ballot := field(g, samples, voteOf), field(g, samples, voteOf), kernels.PerItem[uint32](g)
	subgroup.Ballot(s, ballot, some)
	subgroup.Any(s, some)
	subgroup.All(s, all)

	for it := range g.Items() {
		out[place(g, it)] = exchanged{
			int32(s.ID(it)), int32(s.Lane(it)), int32(s.Count()),
			*sum.Of(it), *greatest.Of(it), *inclusive.Of(it), *least.Of(it), *exclusive.Of(it),
			*reduce.Of(it), *scan.Of(it), *broadcast.Of(it), *wide.Of(it),
			*some.Of(it), *all.Of(it), *ballot.Of(it), *match.Of(it),
		}
	}
}

//hoist:kernel
func Exchange(g kernels.Group, size, lane int, in []sample, out []exchanged) {
	exchange(g, subgroup.OfSize(g, size), lane, in, out)
}

//hoist:kernel group=256 unchecked
func Exchange256(g kernels.Group, lane int, in []sample, out []exchanged) {
	exchange(g, subgroup.Of(g), lane, in, out)
}

//hoist:kernel group=64 unchecked
func Exchange64By4(g kernels.Group, lane int, in []sample, out []exchanged) {
	exchange(g, subgroup.OfSize(g, 4), lane, in, out)
}

//hoist:kernel group=100 unchecked
func Exchange100(g kernels.Group, lane int, in []sample, out []exchanged) {
	exchange(g, subgroup.Of(g), lane, in, out)
}

//hoist:kernel group=5x7x3 unchecked
func Exchange5x7x3By16(g kernels.Group, lane int, in []sample, out []exchanged) {
	exchange(g, subgroup.OfSize(g, 16), lane, in, out)
}
