// Package geometry has helpers for the kernels of another package.
package geometry

// Point is a position on a grid.
type Point[T ~int32 | ~int64] struct{ X, Y T }

// Add returns the sum of p and q.
func (p Point[T]) Add(q Point[T]) Point[T] { return Point[T]{p.X + q.X, p.Y + q.Y} }

// Turn rotates p by a right angle.
func (p *Point[T]) Turn() { p.X, p.Y = -p.Y, p.X }

var steps = [...]Point[int32]{{1, 0}, {0, 1}, {X: -1}, {Y: -1}}

// Step returns one of the four directions. It panics for any other.
func Step(direction int) Point[int32] { return steps[direction] }
