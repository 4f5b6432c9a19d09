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
	if k == ArgMin {
		return FirstLeast(x)
	}
	return FirstGreatest(x)
}

// FirstLeast returns the first position of the minimum of x, which is not empty.
func FirstLeast[T kernels.Number](x []T) (at int) {
	best := x[0]
	for i, v := range x {
		if T(1)/2 == 0 {
			if v < best {
				best, at = v, i
			}
			continue
		}
		switch {
		case v > best:
		case v != v:
			return i
		case v < best || v == 0 && math.Float64bits(float64(v)) > math.Float64bits(float64(best)):
			best, at = v, i
		}
	}
	return at
}

// FirstGreatest returns the first position of the maximum of x, which is not empty.
func FirstGreatest[T kernels.Number](x []T) (at int) {
	best := x[0]
	for i, v := range x {
		if T(1)/2 == 0 {
			if v > best {
				best, at = v, i
			}
			continue
		}
		switch {
		case v < best:
		case v != v:
			return i
		case v > best || v == 0 && math.Float64bits(float64(v)) < math.Float64bits(float64(best)):
			best, at = v, i
		}
	}
	return at
}
