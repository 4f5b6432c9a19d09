package fast

import "github.com/hoist-gpu/hoist/kernels"

// trail records the order of a loop's steps, and which of them it skips or stops at.
type trail struct {
	sum        uint32
	skip, stop int
}

func (t *trail) step(i int) { t.sum = 31*t.sum + uint32(i) + 1 }

func wholeLoops(t trail) uint32 {
	//hoist:unroll
	for i := range 12 {
		if i == t.skip {
			continue
		}
		if i == t.stop {
			break
		}
		t.step(i)
	}
	//hoist:unroll
	for i := 20; i > 0; i -= 3 {
		if i == t.skip {
			continue
		}
		if i == t.stop {
			break
		}
		t.step(i)
	}
	return t.sum
}

func nestedLoops(t trail) uint32 {
outer:
	//hoist:unroll
	for i := range 3 {
		//hoist:unroll
		for j, v := range [3]int{4, 1, 7} {
			switch 3*i + j {
			case t.skip:
				continue outer
			case t.stop:
				break outer
			}
			t.step(i * v)
		}
		t.step(99)
	}
	return t.sum
}

func partialRange(t trail, n int) uint32 {
	//hoist:unroll 4
	for i := range n {
		if i == t.skip {
			continue
		}
		if i == t.stop {
			break
		}
		t.step(i)
	}
	return t.sum
}

func partialFor(t trail, n int) uint32 {
	i := 1
	//hoist:unroll 3
	for ; i < n; i += 2 {
		if i == t.skip {
			// The body changes the loop's variable too.
			i++
			continue
		}
		if i == t.stop {
			break
		}
		t.step(i)
	}
	t.step(i)
	return t.sum
}

func partialSlice(t trail, x []int32) uint32 {
	//hoist:unroll 4
	for i, v := range x {
		if i == t.stop {
			return ^t.sum
		}
		t.step(int(v))
	}
	return t.sum
}

func constantLoops(t trail) uint32 {
	//hoist:unroll 4
	for i := range 10 {
		t.step(i + t.skip)
	}
	//hoist:unroll 1
	for i := range 3 {
		t.step(i)
	}
	return t.sum
}

// Unroll takes the length of the loops, the step to skip and the step to stop at from each case.
//
//hoist:kernel registers=32
func Unroll(g kernels.Group, cases [][3]int, x []int32, out [][6]uint32) {
	for i := range g.Indices(len(cases)) {
		n, t := cases[i][0], trail{skip: cases[i][1], stop: cases[i][2]}
		out[i] = [6]uint32{wholeLoops(t), nestedLoops(t), partialRange(t, n), partialFor(t, n), partialSlice(t, x[:max(n, 0)]), constantLoops(t)}
	}
}

// Rotate has barriers in a loop that is unrolled.
//
//hoist:kernel group=64 registers=255 unchecked
func Rotate(g kernels.Group, rounds int, x []int32) {
	v := kernels.PerItem[int32](g)
	//hoist:unroll 2
	for round := range rounds {
		for it := range g.Items() {
			*v.Of(it) = x[(it.Local()+round+1)%64]
		}
		if round == 2 {
			continue
		}
		for it := range g.Items() {
			x[it.Local()] = *v.Of(it) + int32(it.Local())
		}
	}
}
