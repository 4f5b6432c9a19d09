package fakedriver

import "github.com/hoist-gpu/hoist/kernels"

// move is one of the copies of the kernel MoveMany, with which jobs are merged.
type move struct{ dst, src, size uint64 }

// moveMany makes its copies last to first. A GPU makes them in no order, and
// this one exposes a caller that relies on the order of the table.
// The driver has no manifest of it, so the slice's length is a parameter of its own.
func moveMany(g kernels.Group, m *Memory, moves []move, length int) {
	this := moves[:length][g.Count()-1-g.ID()]
	copy(m.At(this.dst, int(this.size)), m.At(this.src, int(this.size)))
}
