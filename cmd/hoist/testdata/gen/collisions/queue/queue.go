// Package queue has the name of one that bindings import.
package queue

type Pair[T any] struct{ A, B T }
