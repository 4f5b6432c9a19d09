package convert

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// Two kernels serve all pairs of types. An item widens its elements to 64 bits, takes them
// through some steps, and narrows them. Each step is one branch for all of its elements.

const (
	items = 256
	quads = 2
	// Tile is the number of elements that a GPU's group converts.
	Tile = 4 * quads * items
)

// values is the bits of an item's elements.
type values [4 * quads]uint64

// buffer has a slice for each size of element, of which all but one are empty.
type buffer struct {
	of8  []uint8
	of16 []uint16
	of32 []uint32
	of64 []uint64
}

//hoist:kernel separate group=256
func convertTiles(g kernels.Group, d8 []uint8, d16 []uint16, d32 []uint32, d64 []uint64, s8 []uint8, s16 []uint16, s32 []uint32, s64 []uint64, m mode) {
	convertTile(g, buffer{d8, d16, d32, d64}, buffer{s8, s16, s32, s64}, m, (*values).throughFloat32)
}

//hoist:kernel separate group=256
func convertTilesWithFloat64(g kernels.Group, d8 []uint8, d16 []uint16, d32 []uint32, d64 []uint64, s8 []uint8, s16 []uint16, s32 []uint32, s64 []uint64, m mode) {
	convertTile(g, buffer{d8, d16, d32, d64}, buffer{s8, s16, s32, s64}, m, (*values).throughFloat64)
}

func convertTile(g kernels.Group, dst, src buffer, m mode, convert func(*values, mode)) {
	for it := range g.Items() {
		var v values
		at := g.ID()*Tile + 4*it.Local()
		switch m.From.Bits {
		case 8:
			load(&v, src.of8, at)
		case 16:
			load(&v, src.of16, at)
		case 32:
			load(&v, src.of32, at)
		default:
			load(&v, src.of64, at)
		}
		v.widen(m.From)
		convert(&v, m)
		v.narrow(m.To)
		switch m.To.Bits {
		case 8:
			store(dst.of8, at, &v)
		case 16:
			store(dst.of16, at, &v)
		case 32:
			store(dst.of32, at, &v)
		default:
			store(dst.of64, at, &v)
		}
	}
}

func (v *values) apply(f func(x uint64) uint64) {
	//hoist:unroll
	for i := range v {
		v[i] = f(v[i])
	}
}

// widen makes an integer one of 64 bits, and a float of 16 bits a float32.
func (v *values) widen(from format) {
	switch from.Kind {
	case signed:
		sign := uint64(1) << ((from.Bits - 1) & 63)
		v.apply(func(x uint64) uint64 { return x ^ sign - sign })
	case half:
		v.apply(func(x uint64) uint64 { return bits32(kernels.Float16FromBits(uint16(x)).Float32()) })
	case brain:
		v.apply(func(x uint64) uint64 { return bits32(kernels.BFloat16FromBits(uint16(x)).Float32()) })
	default:
	}
}

// narrow makes a float32 a float of 16 bits, if that is wanted.
func (v *values) narrow(to format) {
	switch to.Kind {
	case half:
		v.apply(func(x uint64) uint64 { return uint64(kernels.ToFloat16(value32(x)).Bits()) })
	case brain:
		v.apply(func(x uint64) uint64 { return uint64(kernels.ToBFloat16(value32(x)).Bits()) })
	default:
	}
}

func (v *values) throughFloat32(m mode) {
	// An integer that a float32 cannot hold is infinite as a Float16, so only a BFloat16 could be rounded twice.
	switch {
	case m.From.isInteger() == m.To.isInteger():
	case m.To.isInteger():
		v.apply(func(x uint64) uint64 { return saturate(value32(x), &m.Limits) })
	case m.From.Kind == signed:
		if m.To.Kind == brain {
			v.apply(func(x uint64) uint64 { return uint64(oddOfSigned(int64(x))) })
		}
		v.apply(func(x uint64) uint64 { return bits32(float32(int64(x))) })
	default:
		if m.To.Kind == brain {
			v.apply(oddOfUnsigned)
		}
		v.apply(func(x uint64) uint64 { return bits32(float32(x)) })
	}
}

// throughFloat64 needs just one of the types to be float64.
func (v *values) throughFloat64(m mode) {
	switch {
	case m.From.Kind == signed:
		v.apply(func(x uint64) uint64 { return math.Float64bits(float64(int64(x))) })
	case m.From.Kind == unsigned:
		v.apply(func(x uint64) uint64 { return math.Float64bits(float64(x)) })
	case m.From.Kind != double:
		v.apply(func(x uint64) uint64 { return math.Float64bits(float64(value32(x))) })
	case m.To.isInteger():
		v.apply(func(x uint64) uint64 { return saturate(math.Float64frombits(x), &m.Limits) })
	case m.To.Kind == single:
		v.apply(func(x uint64) uint64 { return bits32(float32(math.Float64frombits(x))) })
	default:
		v.apply(func(x uint64) uint64 { return bits32(oddOfFloat64(math.Float64frombits(x))) })
	}
}

func bits32(x float32) uint64 { return uint64(math.Float32bits(x)) }

func value32(x uint64) float32 { return math.Float32frombits(uint32(x)) }

// place returns how far an item's element is from its first.
func place(i int) int { return i/4*4*items + i%4 }

func load[U call.Bits](v *values, src []U, at int) {
	if at+place(len(v)-1) < len(src) {
		for q := range quads {
			for i, x := range [4]U(src[at+place(4*q):]) {
				v[4*q+i] = uint64(x)
			}
		}
		return
	}
	for i := range v {
		if from := at + place(i); from < len(src) {
			v[i] = uint64(src[from])
		}
	}
}

func store[U call.Bits](dst []U, at int, v *values) {
	if at+place(len(v)-1) < len(dst) {
		for q := range quads {
			*(*[4]U)(dst[at+place(4*q):]) = [4]U{U(v[4*q]), U(v[4*q+1]), U(v[4*q+2]), U(v[4*q+3])}
		}
		return
	}
	for i, x := range v {
		if to := at + place(i); to < len(dst) {
			dst[to] = U(x)
		}
	}
}
