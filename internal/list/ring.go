package list

// Ring is a first-in, first-out queue of values, which allocates only to grow.
// The zero Ring is empty.
type Ring[T any] struct {
	slots   []T // Their number is a power of two.
	head, n int
}

// maxKept is the most slots that an empty Ring keeps.
const maxKept = 4096

// Len returns the number of values.
func (r *Ring[T]) Len() int { return r.n }

// Front returns the place of the oldest value, which is valid until the next Push or Pop.
func (r *Ring[T]) Front() *T { return r.At(0) }

// At returns the place of the value that has i older ones, like Front.
func (r *Ring[T]) At(i int) *T { return &r.slots[(r.head+i)&(len(r.slots)-1)] }

// Push adds the newest value.
func (r *Ring[T]) Push(v T) { *r.Extend() = v }

// Extend adds a zero value as the newest, and returns its place, like Front.
func (r *Ring[T]) Extend() *T {
	if r.n == len(r.slots) {
		r.grow()
	}
	r.n++
	return r.At(r.n - 1)
}

func (r *Ring[T]) grow() {
	slots := make([]T, max(8, 2*r.n))
	for i := range r.n {
		slots[i] = *r.At(i)
	}
	*r = Ring[T]{slots: slots, n: r.n}
}

// Pop removes the oldest value, and returns it.
func (r *Ring[T]) Pop() T {
	var zero T
	v := *r.Front()
	*r.Front() = zero
	r.head = (r.head + 1) & (len(r.slots) - 1)
	r.n--
	if r.n == 0 && len(r.slots) > maxKept {
		*r = Ring[T]{}
	}
	return v
}
