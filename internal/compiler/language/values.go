package language

import (
	"github.com/hoist-gpu/hoist/internal/compiler/language/geometry"
	"github.com/hoist-gpu/hoist/kernels"
)

// results collects what one item computes.
type results struct {
	N      int
	Values [47]int
}

func (r *results) add(v int) {
	r.Values[r.N] = v
	r.N++
}

// each calls f once for each element of out, with its index.
func each(g kernels.Group, out []results, f func(i int, r *results)) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			f(i, &out[i])
		}
	}
}

type inner struct {
	On    bool
	Small int8
	Wide  int64
}

func (n inner) sum() int { return int(n.Small) + int(n.Wide) }
func (n *inner) flip()   { n.On, n.Small = !n.On, -n.Small }

// record has padding, a blank field and every size of number.
type record struct {
	Tag uint8
	inner
	Half  [3]int16
	_     uint16
	Ratio float32
	Flags [3]bool
}

// Records takes values of awkward sizes, and changes structs in memory.
//
//hoist:kernel
func Records(g kernels.Group, on bool, small int8, half uint16, odd [3]uint8, seed record, table [70]int16, all []record, marks []bool) {
	for it := range g.Items() {
		i := it.Global()
		if i >= len(all) {
			continue
		}
		own := seed
		own.Half[i%3] += table[i%len(table)] + int16(half)
		own.Flags[i%3] = marks[i] != on
		marks[i] = all[i].inner == seed.inner || own == all[i] || i%5 == 0
		if i%2 == 0 {
			all[i] = own
		}
		p := &all[i]
		p.flip()
		p.Tag += odd[i%3]
		p.Wide = int64(p.sum()) * int64(small)
		p.Ratio /= 2
	}
}

type counter struct {
	*inner
	step func(int) int
	data []int
}

func twice(x int) int { return 2 * x }

func adder(n int) func(int) int {
	return func(x int) int {
		n += x
		return n
	}
}

func times(n int, f func(int)) {
	for i := range n {
		f(i)
	}
}

func divide(x, y int) (quotient, rest int) {
	if quotient, rest = x/y, x%y; rest == 0 {
		return
	}
	return rest, quotient
}

func aliased(v int) (n int, p *int) { return v, &n }

func viewed(v int) (a [2]int, s []int) { return [2]int{v, v + 1}, a[:] }

// Functions uses pointers, closures, method values and several results.
//
//hoist:kernel
func Functions(g kernels.Group, out []results) {
	each(g, out, func(i int, r *results) {
		x, y := i, 7
		p, q := &x, &y
		*p, *q = *q, *p+1
		r.add(x*100 + y)
		next := adder(i)
		next(3)
		r.add(next(4))
		n := inner{Small: int8(i), Wide: 5}
		before, flip := n.sum, n.flip
		flip()
		r.add(before()*1000 + n.sum())
		c := counter{&n, twice, r.Values[:2]}
		c.flip()
		r.add(c.step(c.sum()) + c.data[1])
		r.add(max(divide(i, 3)))
		times(i%4, func(a int) { times(3, func(b int) { x += a * b }) })
		r.add(x)
		_, alias := aliased(i)
		_, view := viewed(i)
		r.add(*alias)
		r.add(view[1])
	})
}

type measurer interface{ measure() int }

type metres int16

func (m metres) measure() int { return int(m) * 3 }

type box[T measurer] struct{ items [2]T }

func (b box[T]) measure() int { return b.items[0].measure() - b.items[1].measure() }

// crate has the layout of a box, and other methods.
type crate[T measurer] box[T]

func (c *crate[T]) swap() { c.items[0], c.items[1] = c.items[1], c.items[0] }

type plainBox box[metres]

func swapped[T any, P interface {
	*T
	swap()
}](v T) T {
	P(&v).swap()
	return v
}

func fold[S ~[]E, E any, F ~func(E, E) E](s S, f F) (total E) {
	for _, v := range s {
		total = f(total, v)
	}
	return total
}

func sum[T integer | float](s []T) T { return fold(s, func(a, b T) T { return a + b*T(2.0) }) }

// Generics calls methods under type parameters, and helpers of another package.
//
//hoist:kernel
func Generics(g kernels.Group, out []results) {
	each(g, out, func(i int, r *results) {
		b := box[metres]{[2]metres{metres(i), 4}}
		r.add(box[box[metres]]{[2]box[metres]{1: b}}.measure())
		r.add(box[metres](swapped(crate[metres](b))).measure())
		other := plainBox(b)
		r.add((*(*box[metres])(&other)).measure())
		small, halves := [...]int8{int8(i), 100, 3}, [...]float32{0.5, float32(i)}
		r.add(int(sum(small[:])))
		r.add(int(sum(halves[:])))
		at := geometry.Point[int32]{X: int32(i)}.Add(geometry.Step(i % 4))
		at.Turn()
		r.add(int(at.X*1000 + at.Y))
	})
}

func squares(n int) (a [4]int) {
	for i := range a {
		a[i] = (n + i) * (n + i)
	}
	return a
}

// Arrays copies, indexes and slices arrays, in an item's memory and in a buffer.
//
//hoist:kernel
func Arrays(g kernels.Group, rows [][3][2]int32, out []results) {
	each(g, out, func(i int, r *results) {
		a := squares(i)
		b := a
		b[i%4]++
		r.add(a[i%4] - b[i%4] + squares(3)[uint8(i)%4] + int(bit(a == b)))
		for j, v := range a {
			a[3-j] = v // the range has a copy
		}
		for j, v := range &b {
			b[3-j] = v
		}
		r.add(a[0] + 2*b[0])
		var large [300]uint16
		s := large[i%7 : 20 : 30+i%3]
		for j := range s {
			s[j] = uint16(i * j)
		}
		r.add(len(s)*100 + cap(s))
		for s = s[2:]; len(s) > 4; s = s[3:] {
			r.add(int(s[0]))
		}
		clear(s[1:])
		r.add(int(s[:cap(s)][5]) + int(large[19]) + int([2]uint16(large[9:])[1]))
		(*[2]uint16)(s)[1] = 9
		r.add(int(s[1]))
		large = [300]uint16{}
		r.add(int(s[1]))
		var none []int32
		if i%2 == 0 {
			none = rows[i][i%3][:]
		}
		r.add(len(none) + int(sum(none)) + cap(rows[i:]))
		row := &rows[i]
		row[0], row[2] = row[2], row[0]
		j := 0
		j, row[1][j] = 1, -1
		row[1][j] <<= 2
	})
}

// Flow has every statement that changes the flow of control.
//
//hoist:kernel
func Flow(g kernels.Group, out []results) {
items:
	for it := range g.Items() {
		i := it.Global()
		if i >= len(out) {
			continue
		}
		r, n := &out[i], 0
		note := func(b bool) bool {
			n = n*3 + 1 + int(bit(b))
			return b
		}
		if note(i%2 == 0) && note(i%3 == 0) || !note(i%5 == 0) {
			n += 100
		} else if m := i % 7; m > 3 {
			n -= m
		} else {
			n = -n
		}
		r.add(n)
		switch k := i % 6; k {
		case 0, 5:
			r.add(1)
			fallthrough
		default:
			r.add(2)
			fallthrough
		case 2:
			if i > 20 {
				break
			}
			r.add(3)
		case 3:
		}
	rows:
		for a := 0; a < 5; a++ {
			for b := range uint8(i % 9) {
				switch {
				case int(b) == a:
					continue rows
				case a*int(b) > 5, i == 13:
					break rows
				case i == 17:
					continue items
				}
				n += a + int(b)
			}
		}
		for range int8(i * 16) {
			n++
		}
		for n%11 != 0 {
			n--
		}
		var last int16
		for last = range 5 {
			var fresh [2]int
			fresh[i&1]++
			n += fresh[1]
		}
		r.add(n + int(last))
		r.add(collatz(i + 1))
	}
}

func collatz(n int) int {
	for steps := 0; ; steps++ {
		switch {
		case n == 1:
			return steps
		case n&1 == 0:
			n /= 2
		default:
			n = 3*n + 1
		}
	}
}

var (
	// Scale and Totals are globals.
	//
	//hoist:global
	Scale = inner{On: true, Small: -3, Wide: 1 << 40}
	//hoist:global
	Totals [8]int32

	primes  = [...]int8{2, 3, 5, -7, 9: 29}
	samples = [2]record{1: {Tag: 9, inner: inner{Small: -2}, Ratio: 1.5, Flags: [3]bool{1: true}}}
)

// Tables reads variables that never change, and a constant string.
//
//hoist:kernel
func Tables(g kernels.Group, out []results) {
	each(g, out, func(i int, r *results) {
		r.add(int(primes[i%len(primes)]) + int(primes[3]) + int("hoist"[i%5]))
		for _, s := range samples {
			r.add(int(s.Tag) + s.sum() + int(s.Ratio*2) + int(bit(s.Flags[i%3])))
		}
	})
}

// Accumulate reads one global and adds to another.
//
//hoist:kernel group=8
func Accumulate(g kernels.Group) {
	for it := range g.Items() {
		Totals[it.Local()] += int32(Scale.Small) * int32(it.Local())
	}
	Scale.Wide++
}
