// Package kernels has kernels of two buffers, named a and b, that are written in different ways.
package kernels

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

//hoist:kernel
func Copy(g kernels.Group, a, b []int32) {
	for it := range g.Items() {
		b[it.Global()] = a[it.Global()]
	}
}

//hoist:kernel unchecked
func UncheckedBytes(g kernels.Group, a, b []byte) {
	for it := range g.Items() {
		a[it.Global()] = b[it.Global()]
	}
}

//hoist:kernel
func OncePerGroup(_ kernels.Group, a, b []int32) { b[0] = a[0] }

//hoist:kernel
func Clear(_ kernels.Group, a, b []int32) { clear(a[:b[0]]) }

//hoist:kernel
func Index(g kernels.Group, a, b []int32) {
	for it := range g.Items() {
		b[a[it.Global()]] = 1
	}
}

func set(p *int32, v int32) { *p = v }

//hoist:kernel
func Helper(g kernels.Group, a, b []int32) {
	for it := range g.Items() {
		set(&(*[4]int32)(a[2:])[it.Local()], b[0])
	}
}

//hoist:kernel
func AtomicLoad(g kernels.Group, a, b []int32) {
	for range g.Items() {
		atomic.AddInt32(&b[0], atomic.LoadInt32(&a[0]))
	}
}

//hoist:kernel
func AtomicLoad64(g kernels.Group, a, b []int64) {
	for range g.Items() {
		atomic.StoreInt64(&b[0], atomic.LoadInt64(&a[0]))
	}
}

//hoist:kernel
func AtomicOr(g kernels.Group, a, b []int64) {
	for range g.Items() {
		atomic.OrInt64(&a[0], 1<<32)
		atomic.CompareAndSwapInt64(&b[0], 0, 1)
	}
}

//hoist:kernel
func WriteEither(g kernels.Group, a, b []int32) {
	for it := range g.Items() {
		s := a
		if it.Global() > 3 {
			s = b
		}
		s[it.Global()] = 1
	}
}

//hoist:kernel
func SwapEachRound(g kernels.Group, a, b []int32) {
	for range len(a) {
		for it := range g.Items() {
			b[it.Global()] = a[it.Global()]
		}
		a, b = b, a
	}
}

//hoist:kernel
func ReadThenWriteThroughOneVariable(g kernels.Group, a, b []int32) {
	for it := range g.Items() {
		var sum int32
		s := a
		for ; len(s) > 0; s = s[1:] {
			sum += s[0]
		}
		for s = b[it.Global():]; len(s) > 0; s = s[1:] {
			s[0] = sum
		}
	}
}

//hoist:kernel
func ReadTheFirstOnlyInTheFirstRound(g kernels.Group, a, b []int32) {
	from := a
	for range len(a) {
		for it := range g.Items() {
			b[it.Global()] = from[it.Global()] + 1
		}
		from = b
	}
}

//hoist:kernel group=4
func ThroughGroupMemory(g kernels.Group, a, b []int32) {
	var shared [4]int32
	for it := range g.Items() {
		shared[it.Local()] = a[it.Global()]
	}
	for it := range g.Items() {
		b[it.Global()] = shared[3-it.Local()]
	}
}
