package oncpu

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/kernels"
)

// Draw returns a value for each item. Each group gets other values, and the same ones in every run.
func Draw[T any](g kernels.Group, value func(*rand.Rand) T) []T {
	x, y, z := g.ID3()
	random := rand.New(rand.NewPCG(uint64(x), uint64(y<<16|z)))
	values := make([]T, g.Len())
	for i := range values {
		values[i] = value(random)
	}
	return values
}

// Var returns a variable that holds the values, by rank.
func Var[T any](g kernels.Group, values []T) kernels.ItemVar[T] {
	v := kernels.PerItem[T](g)
	for it := range g.Items() {
		*v.Of(it) = values[it.Rank()]
	}
	return v
}

// Values returns a copy of what the variable holds, by rank.
func Values[T any](g kernels.Group, v kernels.ItemVar[T]) []T {
	values := make([]T, g.Len())
	for it := range g.Items() {
		values[it.Rank()] = *v.Of(it)
	}
	return values
}

// Affine is the map from x to Scale*x + Offset. Composing maps is associative and does not
// commute, so it shows whether a collective keeps its operands in order.
type Affine struct{ Scale, Offset uint32 }

// DrawAffine returns a map that has an inverse, so that no composition forgets it.
func DrawAffine(random *rand.Rand) Affine { return Affine{random.Uint32() | 1, random.Uint32()} }

// Then returns the map that applies a, and then b.
func (a Affine) Then(b Affine) Affine {
	return Affine{a.Scale * b.Scale, a.Offset*b.Scale + b.Offset}
}

// Fold combines the values from left to right.
func Fold[T any](values []T, f func(a, b T) T) T {
	total := values[0]
	for _, v := range values[1:] {
		total = f(total, v)
	}
	return total
}

// Prefixes returns first, and then its combination with one more of the values each time.
func Prefixes[T any](first T, values []T, f func(a, b T) T) []T {
	prefixes := []T{first}
	for i, v := range values {
		prefixes = append(prefixes, f(prefixes[i], v))
	}
	return prefixes
}
