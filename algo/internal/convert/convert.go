// Package convert changes the type of numbers.
package convert

//go:generate go tool hoist gen

import (
	"math"
	"reflect"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// kind is how a type's bits are read.
type kind uint8

const (
	unsigned kind = iota
	signed
	half
	brain
	single
	double
)

// format is all that a conversion needs to know of a type.
type format struct {
	Kind kind
	Bits uint8
}

func (f format) isInteger() bool { return f.Kind <= signed }

func formatOf[T any]() format {
	t := reflect.TypeFor[T]()
	f, zero := format{unsigned, uint8(8 * t.Size())}, reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[kernels.Float16]():
		f.Kind = half
	case t == reflect.TypeFor[kernels.BFloat16]():
		f.Kind = brain
	case t.Kind() == reflect.Float32:
		f.Kind = single
	case t.Kind() == reflect.Float64:
		f.Kind = double
	case zero.CanInt():
		f.Kind = signed
	}
	return f
}

// mode is a conversion.
type mode struct {
	To, From format
	Limits   limits
}

func modeOf(to, from format) mode {
	if to == from {
		// The bits are copied, which needs no float64.
		to.Kind, from.Kind = unsigned, unsigned
	}
	l := limits{Greatest: math.MaxUint64 >> (64 - to.Bits)}
	if to.Kind == signed {
		l.Greatest /= 2
		l.Least = ^l.Greatest
	}
	l.Low, l.High = float32(int64(l.Least)), 2*float32(l.Greatest/2+1)
	return mode{to, from, l}
}

// Elements enqueues converting src into dst. They have one length, and may be the same bytes.
func Elements[To, From any](c *call.Call, dst memory.Buffer[To], src memory.Buffer[From]) {
	if !c.OK() || src.Len() == 0 {
		return
	}
	m := modeOf(formatOf[To](), formatOf[From]())
	to, from := call.Cast[byte](c, dst), call.Cast[byte](c, src)
	if c.CPU {
		elementsOnCPU(c, to, from, m)
		return
	}
	name := "convertTiles"
	if m.To.Kind == double || m.From.Kind == double {
		name = "convertTilesWithFloat64"
	}
	call.Launch(c, LoadKernels, name, kernels.Groups(call.Ceil(src.Len(), Tile)),
		ifSized[uint8](c, dst), ifSized[uint16](c, dst), ifSized[uint32](c, dst), ifSized[uint64](c, dst),
		ifSized[uint8](c, src), ifSized[uint16](c, src), ifSized[uint32](c, src), ifSized[uint64](c, src), m)
}

// ifSized returns the bits of b as a kernel's argument, or nil if a U is not the size of its elements.
func ifSized[U call.Bits, T any](c *call.Call, b memory.Buffer[T]) any {
	if call.Size[U]() != call.Size[T]() {
		return nil
	}
	return call.Cast[U](c, b)
}
