package lib

// Duo is a struct of two numbers.
type Duo[T any] struct{ F0, F1 T }

// Quad is a struct of four numbers.
type Quad[T any] struct{ F0, F1, F2, F3 T }

// Compose takes a and b as the functions F0*x + F1, and returns b after a. It does not commute.
func Compose[T Integer](a, b Duo[T]) Duo[T] { return Duo[T]{a.F0 * b.F0, a.F1*b.F0 + b.F1} }

// Invertible returns a matrix whose determinant is 1, so that a product of many never becomes zero.
func Invertible[T Integer](x, y T) Quad[T] { return Quad[T]{1, x, y, x*y + 1} }

// Multiply returns the product of two matrices. It does not commute.
func Multiply[T Integer](a, b Quad[T]) Quad[T] {
	return Quad[T]{a.F0*b.F0 + a.F1*b.F2, a.F0*b.F1 + a.F1*b.F3, a.F2*b.F0 + a.F3*b.F2, a.F2*b.F1 + a.F3*b.F3}
}

// Earliest returns the record with the lesser F0, and a if they have the same.
func Earliest(a, b Record) Record {
	if b.F0 < a.F0 {
		return b
	}
	return a
}

// Checked returns the greater of two numbers from 1 to 7, and fails a check for any other.
func Checked[T Integer](a, b T) T {
	same := [7]T{1, 2, 3, 4, 5, 6, 7}
	return max(same[a-1], same[b-1])
}
