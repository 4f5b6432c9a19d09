package fast

import "github.com/hoist-gpu/hoist/kernels"

type particle struct {
	Alive bool
	Kind  int8
	Pos   [2]float32
	Mass  int64
}

type kept struct {
	Particle particle
	Fresh    int32
}

// tally shows that an ItemVar can be a field, and be reached through a method.
type tally struct{ counts kernels.ItemVar[int32] }

func (t tally) add(it kernels.Item, n int32) { *t.counts.Of(it) += n }

// Keep carries values from one item loop to the next, through branches and loops that are the group's.
//
//hoist:kernel
func Keep(g kernels.Group, rounds int, x []int32, out []kept) {
	particles, total := kernels.PerItem[particle](g), tally{kernels.PerItem[int32](g)}
	for it := range g.Items() {
		v := x[place(g, it)]
		if v%3 == 0 {
			continue
		}
		*particles.Of(it) = particle{true, int8(v), [2]float32{float32(v), 1}, int64(v) << 20}
	}
	for round := range rounds + g.ID() {
		fresh := kernels.PerItem[int32](g)
		for it := range g.Items() {
			*fresh.Of(it) += int32(round + it.Rank())
			p := particles.Of(it)
			p.Kind += 100
			p.Pos[1] += p.Pos[0]
		}
		if round%2 == 0 {
			for it := range g.Items() {
				total.add(it, *fresh.Of(it))
			}
		}
	}
	for it := range g.Items() {
		o := &out[place(g, it)]
		o.Particle = *particles.Of(it)
		o.Fresh = *total.counts.Of(it)
	}
}

// Alternate swaps two variables in each round, as a kernel with two buffers does.
//
//hoist:kernel unchecked
func Alternate(g kernels.Group, rounds int, out []int32) {
	from, to := kernels.PerItem[int32](g), kernels.PerItem[int32](g)
	for range rounds {
		for it := range g.Items() {
			*to.Of(it) += 3**from.Of(it) + int32(it.Rank())
		}
		from, to = to, from
	}
	for it := range g.Items() {
		out[place(g, it)] = *from.Of(it)
	}
}

// Accumulate keeps 128 sums in each item's registers.
//
//hoist:kernel group=32 unchecked
func Accumulate(g kernels.Group, x, out []float32) {
	sums := kernels.PerItem[[128]float32](g)
	for _, v := range x {
		for it := range g.Items() {
			own := sums.Of(it)
			carry := v + float32(it.Global())
			//hoist:unroll
			for i := range own {
				own[i] += carry
				carry = own[i] - v
			}
		}
	}
	for it := range g.Items() {
		var total float32
		//hoist:unroll
		for _, v := range sums.Of(it) {
			total += v
		}
		out[it.Global()] = total
	}
}

// Count indexes its variable by the data, which puts it in memory.
//
//hoist:kernel
func Count(g kernels.Group, digits []uint8, out [][10]int16) {
	counts := kernels.PerItem[[10]int16](g)
	for i, it := range g.Indices(len(digits)) {
		counts.Of(it)[digits[i]]++
	}
	for it := range g.Items() {
		out[place(g, it)] = *counts.Of(it)
	}
}
