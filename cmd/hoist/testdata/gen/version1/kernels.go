package main

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

// Step is passed by value, as several words.
type Step struct {
	Shift  uint8
	Add    int64
	Factor int16
}

//hoist:global
var Totals = [2]uint32{100, 200}

//hoist:kernel group=4
func Mirror(g kernels.Group, before int8, step Step, data []int64, scratch kernels.LocalSlice[int64], scale float32, count bool) {
	for it := range g.Items() {
		scratch[it.Local()] = data[it.Global()]<<step.Shift*int64(step.Factor) + step.Add
	}
	for it := range g.Items() {
		data[it.Global()] = scratch[len(scratch)-1-it.Local()] + int64(before) + int64(scale)
		if count {
			atomic.AddUint32(&Totals[g.ID()], uint32(len(data)))
		}
	}
}

//hoist:kernel unchecked
func Number(g kernels.Group, data []int64) {
	for it := range g.Items() {
		if i := it.Global(); i < len(data) {
			data[i] = int64(i)
		}
	}
}
