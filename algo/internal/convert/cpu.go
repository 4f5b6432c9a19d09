package convert

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// elementsOnCPU finds the Go types of the elements, so that each pair has a loop with no choices in it.
func elementsOnCPU(c *call.Call, dst, src memory.Buffer[byte], m mode) {
	switch m.From {
	case format{signed, 8}:
		fromType[int8](c, dst, src, m)
	case format{signed, 16}:
		fromType[int16](c, dst, src, m)
	case format{signed, 32}:
		fromType[int32](c, dst, src, m)
	case format{signed, 64}:
		fromType[int64](c, dst, src, m)
	case format{unsigned, 8}:
		fromType[uint8](c, dst, src, m)
	case format{unsigned, 32}:
		fromType[uint32](c, dst, src, m)
	case format{unsigned, 64}:
		fromType[uint64](c, dst, src, m)
	case format{single, 32}:
		fromType[float32](c, dst, src, m)
	case format{double, 64}:
		fromType[float64](c, dst, src, m)
	default:
		// This also takes the bits of the floats of that size.
		fromType[uint16](c, dst, src, m)
	}
}

func fromType[From kernels.Number](c *call.Call, dst, src memory.Buffer[byte], m mode) {
	switch {
	case m.To.Kind == single:
		run[float32, From](c, dst, src, m)
	case m.To.Kind == double:
		run[float64, From](c, dst, src, m)
	case m.To.Bits == 8:
		run[uint8, From](c, dst, src, m)
	case m.To.Bits == 16:
		run[uint16, From](c, dst, src, m)
	case m.To.Bits == 32:
		run[uint32, From](c, dst, src, m)
	default:
		run[uint64, From](c, dst, src, m)
	}
}

func run[To call.Addend, From kernels.Number](c *call.Call, dst, src memory.Buffer[byte], m mode) {
	from := call.Cast[From](c, src)
	call.Run(c, "convert", convertPart[To, From], c.Parts(from.Len()), call.Cast[To](c, dst), from, m)
}

func convertPart[To call.Addend, From kernels.Number](g kernels.Group, dst []To, src []From, m mode) {
	from, to := call.Share(g, len(src))
	dst, src = dst[from:to], src[from:to]
	halves, _ := any(src).([]uint16)
	if same, ok := any(src).([]To); ok && m.To == m.From {
		copy(dst, same)
	} else if m.From.Kind == half || m.From.Kind == brain {
		fromHalves(dst, halves, &m)
	} else {
		fromNumbers(dst, src, &m)
	}
}

// fromHalves reaches the types that are not float32 or float64 through batches that stay in the nearest cache.
func fromHalves[To call.Addend](dst []To, src []uint16, m *mode) {
	if call.IsFloat[To]() {
		widenHalves(dst, src, m.From.Kind)
		return
	}
	var batch [512]float32
	for len(src) > 0 {
		n := min(len(src), len(batch))
		widenHalves(batch[:n], src[:n], m.From.Kind)
		fromNumbers(dst, batch[:n], m)
		dst, src = dst[n:], src[n:]
	}
}

func widenHalves[To call.Addend](dst []To, src []uint16, from kind) {
	dst = dst[:len(src)]
	if from == half {
		for i, x := range src {
			dst[i] = To(kernels.Float16FromBits(x).Float32())
		}
		return
	}
	for i, x := range src {
		dst[i] = To(kernels.BFloat16FromBits(x).Float32())
	}
}

func fromNumbers[To call.Addend, From kernels.Number](dst []To, src []From, m *mode) {
	dst = dst[:len(src)]
	halves, _ := any(dst).([]uint16)
	switch {
	case m.To.Kind == half || m.To.Kind == brain:
		toHalves(halves, src, m.To.Kind)
	case call.IsFloat[From]() && !call.IsFloat[To]():
		saturateAll(dst, src, &m.Limits)
	default:
		for i, x := range src {
			dst[i] = To(x)
		}
	}
}

func saturateAll[To call.Addend, From kernels.Number](dst []To, src []From, l *limits) {
	dst = dst[:len(src)]
	// Between these, the processor's own conversion is right.
	low, high := From(l.Low), From(min(l.High, 0x1p63))
	for i, x := range src {
		if x >= low && x < high {
			dst[i] = To(int64(x))
		} else {
			dst[i] = To(saturate(float64(x), l))
		}
	}
}

// toHalves converts from float32, and to that in batches.
func toHalves[From kernels.Number](dst []uint16, src []From, to kind) {
	if singles, ok := any(src).([]float32); ok {
		narrowToHalves(dst, singles, to)
		return
	}
	var batch [512]float32
	for len(src) > 0 {
		n := min(len(src), len(batch))
		roundToOdd(batch[:n], src[:n])
		narrowToHalves(dst, batch[:n], to)
		dst, src = dst[n:], src[n:]
	}
}

func roundToOdd[From kernels.Number](dst []float32, src []From) {
	dst = dst[:len(src)]
	small := call.Size[From]() <= 2
	for i, x := range src {
		switch {
		case small:
			dst[i] = float32(x)
		case call.IsFloat[From]():
			dst[i] = oddOfFloat64(float64(x))
		case call.IsSigned[From]():
			dst[i] = float32(oddOfSigned(int64(x)))
		default:
			dst[i] = float32(oddOfUnsigned(uint64(x)))
		}
	}
}

func narrowToHalves(dst []uint16, src []float32, to kind) {
	dst = dst[:len(src)]
	if to == half {
		for i, x := range src {
			dst[i] = kernels.ToFloat16(x).Bits()
		}
		return
	}
	for i, x := range src {
		dst[i] = kernels.ToBFloat16(x).Bits()
	}
}
