package fold

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// Block is the number of elements that the CPU reduces on their own. It does not
// depend on the number of workers, so neither do the bits of a sum of floats.
const Block = 1 << 16

// Identity returns what a Sum, Min or Max of no elements gives.
func Identity[T kernels.Number](k Kind) T {
	greatest := T(math.Inf(1))
	least := -greatest
	if !call.IsFloat[T]() {
		least = 0
		if call.IsSigned[T]() {
			least = T(uint64(1) << (8*call.Size[T]() - 1))
		}
		greatest = least - 1
	}
	switch k {
	case Min:
		return greatest
	case Max:
		return least
	}
	return 0
}

// Combine returns the Sum, Min or Max of two numbers.
func Combine[T kernels.Number](k Kind, a, b T) T {
	switch k {
	case Sum:
		return a + b
	case Min:
		return min(a, b)
	}
	return max(a, b)
}

// Value returns the Sum, Min or Max of x, which is long. Four results
// grow side by side, so that a step need not wait for the one before.
func Value[T kernels.Number](k Kind, identity T, x []T) T {
	if call.IsFloat[T]() && k != Sum && len(x) > 0 {
		// The min or max of two floats takes several instructions, and a search only one comparison.
		// But a zero needs a second search for its sign, so data that starts as if it would give one is left out.
		search := ArgMin
		if k == Max {
			search = ArgMax
		}
		if x[Position(search, x[:min(len(x), 16)])] != 0 {
			return x[Position(search, x)]
		}
	}
	a, b, c, d := identity, identity, identity, identity
	switch k {
	case Sum:
		for ; len(x) >= 4; x = x[4:] {
			a, b, c, d = a+x[0], b+x[1], c+x[2], d+x[3]
		}
		return Total(x) + ((a + b) + (c + d))
	case Min:
		for ; len(x) >= 4; x = x[4:] {
			a, b, c, d = min(a, x[0]), min(b, x[1]), min(c, x[2]), min(d, x[3])
		}
		return Least(min(a, b, c, d), x)
	}
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = max(a, x[0]), max(b, x[1]), max(c, x[2]), max(d, x[3])
	}
	return Greatest(max(a, b, c, d), x)
}

// Total returns the sum of x. It and the next two are small enough to be inlined in a loop over short stretches.
func Total[T kernels.Number](x []T) (sum T) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// Least returns the minimum of first and x.
func Least[T kernels.Number](first T, x []T) T {
	for _, v := range x {
		first = min(first, v)
	}
	return first
}

// Greatest returns the maximum of first and x.
func Greatest[T kernels.Number](first T, x []T) T {
	for _, v := range x {
		first = max(first, v)
	}
	return first
}

// Position returns the ArgMin or ArgMax of x, which is not empty.
func Position[T kernels.Number](k Kind, x []T) int {
	var at int
	if k == ArgMin {
		at = FirstLeast(x)
	} else {
		at = FirstGreatest(x)
	}
	if IsFloatZero(x[at]) {
		return BestZero(k, x, at)
	}
	return at
}

// FirstLeast is the ArgMin of x, except that it takes the two zeros as equal. That keeps it small enough to be inlined.
// Integers have a case of their own, which compiles to conditional moves. Floats are quicker with branches.
func FirstLeast[T kernels.Number](x []T) (at int) {
	best := x[0]
	for i, v := range x {
		switch {
		case T(1)/2 == 0:
			if v < best {
				best, at = v, i
			}
		case v >= best:
		case v != v:
			return i
		default:
			best, at = v, i
		}
	}
	return at
}

// FirstGreatest is [FirstLeast] for ArgMax.
func FirstGreatest[T kernels.Number](x []T) (at int) {
	best := x[0]
	for i, v := range x {
		switch {
		case T(1)/2 == 0:
			if v > best {
				best, at = v, i
			}
		case v <= best:
		case v != v:
			return i
		default:
			best, at = v, i
		}
	}
	return at
}

// IsFloatZero reports whether v is a zero that has a sign, so that its position needs [BestZero].
func IsFloatZero[T kernels.Number](v T) bool { return T(1)/2 != 0 && v == 0 }

// BestZero returns the ArgMin or ArgMax of x, given that it is a zero, and where the first zero is.
// Inlined, it would take the registers that the loops around it need.
//
//go:noinline
func BestZero[T kernels.Number](k Kind, x []T, first int) int {
	for i, v := range x[first:] {
		// Nothing lies beyond zero, so only a zero can have the better sign.
		if math.Signbit(float64(v)) == (k == ArgMin) {
			return first + i
		}
	}
	return first
}
