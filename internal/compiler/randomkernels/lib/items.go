package lib

import "github.com/hoist-gpu/hoist/kernels"

// Spread returns a new variable, which has f's result for each item.
func Spread[T any](g kernels.Group, f func(kernels.Item) T) kernels.ItemVar[T] {
	v := kernels.PerItem[T](g)
	for it := range g.Items() {
		*v.Of(it) = f(it)
	}
	return v
}

// Doubled returns a new variable, which has twice the values of v.
func Doubled[T Integer](g kernels.Group, v kernels.ItemVar[T]) kernels.ItemVar[T] {
	return Spread(g, func(it kernels.Item) T { return *v.Of(it) * 2 })
}

// AddTo adds k, and then from, to each item's to. The two variables may be one.
func AddTo[T Integer](g kernels.Group, to, from kernels.ItemVar[T], k T) {
	for it := range g.Items() {
		*to.Of(it) += k
		*to.Of(it) += *from.Of(it)
	}
}

// Link holds variables in a struct.
type Link[T Integer] struct{ From, To kernels.ItemVar[T] }

// Pass exchanges each item's two values, and counts that in one of them.
func (l Link[T]) Pass(g kernels.Group) {
	for it := range g.Items() {
		Swap(l.From.Of(it), l.To.Of(it))
		*l.From.Of(it)++
	}
}
