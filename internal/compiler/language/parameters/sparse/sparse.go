// Package sparse has a struct of slices whose fields and their types are not exported.
package sparse

import "github.com/hoist-gpu/hoist/kernels"

type index int32

type entry struct {
	at    index
	value float32
}

// Vector has the entries that are not zero.
type Vector struct {
	entries kernels.ReadOnly[entry]
	first   index
}

// Of returns a vector that has the values at every other place from first on.
func Of(first int, values ...float32) Vector {
	v := Vector{first: index(first)}
	for i, value := range values {
		v.entries = append(v.entries, entry{index(2 * i), value})
	}
	return v
}

// Len counts the entries.
func (v Vector) Len() int { return len(v.entries) }

// Entry returns the place and the value of one.
func (v Vector) Entry(i int) (at int, value float32) {
	return int(v.first + v.entries[i].at), v.entries[i].value
}
