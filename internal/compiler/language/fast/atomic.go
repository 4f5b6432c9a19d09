package fast

import "github.com/hoist-gpu/hoist/kernels"

// atomicItems is the size of the groups in this file.
const atomicItems = 64

// cells has one for a sum, a minimum and a maximum.
type cells[T kernels.Word] [3]T

func (c *cells[T]) exchange(v T) cells[T] {
	return cells[T]{kernels.AtomicAdd(&c[0], v), kernels.AtomicMin(&c[1], v), kernels.AtomicMax(&c[2], v)}
}

// update uses no result, which a GPU may have other instructions for.
func (c *cells[T]) update(v cells[T]) {
	kernels.AtomicAdd(&c[0], v[0])
	kernels.AtomicMin(&c[1], v[1])
	kernels.AtomicMax(&c[2], v[2])
}

// trial has an item's operand, its cells, and the old values that it gets.
type trial[T kernels.Word] struct {
	Operand                    T
	Buffer, Unread, Group      cells[T]
	OldInBuffer, OldInTheGroup cells[T]
}

// try has each item use cells of its own. Then all items meet at the cells in total, by way of those of their group.
func try[T kernels.Word](g kernels.Group, trials []trial[T], total *cells[T]) {
	var own [atomicItems]cells[T]
	shared := cells[T]{0, 1 << 20, 0}
	for i, it := range g.Indices(len(trials)) {
		t, cell := &trials[i], &own[it.Local()]
		t.OldInBuffer = t.Buffer.exchange(t.Operand)
		t.Unread.update(cells[T]{t.Operand, t.Operand, t.Operand})
		*cell = t.Group
		t.OldInTheGroup = cell.exchange(t.Operand)
		t.Group = *cell

		shared.update(cells[T]{T(i), T(i + 1), T(i)})
		kernels.AtomicAdd(&total[0], 1)
	}
	total.update(shared)
}

// contest has the data for one type.
type contest[T kernels.Word] struct {
	Trials [trialCount]trial[T]
	Total  cells[T]
}

// trialCount is that of the pairs of 12 values.
const trialCount = 144

func (c *contest[T]) run(g kernels.Group) { try(g, c.Trials[:], &c.Total) }

//hoist:kernel group=64 unchecked
func AtomicSigned(g kernels.Group, a []contest[int32], b []contest[int64], c []contest[int]) {
	a[0].run(g)
	b[0].run(g)
	c[0].run(g)
}

//hoist:kernel group=64 unchecked
func AtomicUnsigned(g kernels.Group, a []contest[uint32], b []contest[uint64], c []contest[uint], d []contest[uintptr]) {
	a[0].run(g)
	b[0].run(g)
	c[0].run(g)
	d[0].run(g)
}

//hoist:kernel group=64 unchecked
func AtomicFloat32(g kernels.Group, a []contest[float32]) { a[0].run(g) }

//hoist:kernel group=64 unchecked
func AtomicFloat64(g kernels.Group, a []contest[float64]) { a[0].run(g) }

// Unordered has many items store one value to each element, and load it again.
//
//hoist:kernel group=64
func Unordered(g kernels.Group, floats, seen []float32, wide []int64) {
	for i := range g.Indices(len(seen)) {
		at := i % len(floats)
		kernels.AtomicStore(&floats[at], float32(at)+0.5)
		kernels.AtomicStore(&wide[at], int64(at)<<40)
		seen[i] = kernels.AtomicLoad(&floats[at]) + float32(kernels.AtomicLoad(&wide[at])>>40)
	}
}
