package algo_test

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/convert"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// exactValueOf returns nil for a NaN.
func exactValueOf(x any) *big.Float {
	if half, ok := x.(interface{ Float32() float32 }); ok {
		x = half.Float32()
	}
	switch v := reflect.ValueOf(x); {
	case v.CanInt():
		return new(big.Float).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Float).SetUint64(v.Uint())
	case math.IsNaN(v.Float()):
		return nil
	default:
		return big.NewFloat(v.Float())
	}
}

// roundedExactly rounds to a float that has so many bits of precision, and is finite below 2**top.
func roundedExactly(x *big.Float, precision, top int) float64 {
	if x == nil {
		return math.NaN()
	}
	v, _ := new(big.Float).SetPrec(uint(precision)).Set(x).Float64()
	if least := 2 - top; x.MantExp(nil) <= least {
		// Subnormals are evenly spaced.
		v, _ = x.Float64()
		v = math.Ldexp(math.RoundToEven(math.Ldexp(v, precision-1-least)), least-precision+1)
	}
	if math.Abs(v) >= math.Ldexp(1, top) {
		return v * math.Inf(1)
	}
	return v
}

// convertedExactly is what Convert must give, by arithmetic that shares nothing with it.
func convertedExactly[To, From algo.Element](from From) (to To) {
	x, in, out := exactValueOf(from), reflect.ValueOf(from), reflect.ValueOf(&to).Elem()
	switch p := any(&to).(type) {
	case *kernels.Float16:
		*p = kernels.ToFloat16(float32(roundedExactly(x, 11, 16)))
	case *kernels.BFloat16:
		*p = kernels.ToBFloat16(float32(roundedExactly(x, 8, 128)))
	case *float32:
		*p = float32(roundedExactly(x, 24, 128))
	case *float64:
		*p = roundedExactly(x, 53, 1024)
	default:
		spare := 64 - 8*call.Size[To]()
		switch {
		case in.CanInt() || in.CanUint():
			out.Set(in.Convert(out.Type()))
		case x == nil:
		case out.CanInt():
			v, _ := x.Int64()
			out.SetInt(min(max(v, int64(math.MinInt64)>>spare), int64(math.MaxInt64)>>spare))
		default:
			v, _ := x.Uint64()
			out.SetUint(min(v, uint64(math.MaxUint64)>>spare))
		}
	}
	return to
}

// hardToConvert returns random bits, and numbers at and beside the limits and ties of every type.
func hardToConvert[T algo.Element]() []T {
	all := elementsOfAnyBits[T](300)
	for _, v := range slices.Concat(extremes[float64](), []float64{65504, 65519.999999, 65520, 0x1.fefffffffp127, 0x1.ffp127, 0x1.ffffffp127}) {
		all = append(all, convertedExactly[T](v))
	}
	for _, power := range []int{-150, -149, -134, -133, -126, -25, -24, -14, -1, 0, 7, 8, 15, 16, 24, 25, 30, 31, 32, 53, 62, 63, 64} {
		for _, tie := range []float64{1, 1.5, 1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-24, 1 - 0x1p-24} {
			v := math.Ldexp(tie, power)
			for _, near := range []float64{v, math.Nextafter(v, 0), math.Nextafter(v, 2*v)} {
				all = append(all, convertedExactly[T](near), convertedExactly[T](-near))
			}
			if power > 0 && power < 64 {
				for _, near := range []uint64{uint64(v) - 1, uint64(v) + 1} {
					all = append(all, convertedExactly[T](near), convertedExactly[T](-int64(near)))
				}
			}
		}
	}
	return all
}

func convertsExactly[To, From algo.Element](t *testing.T, data []From) {
	t.Run(fmt.Sprintf("%d of %v to %v", len(data), reflect.TypeFor[From](), reflect.TypeFor[To]()), func(t *testing.T) {
		r := rig.Start(t)
		if to, from := reflect.TypeFor[To]().Kind(), reflect.TypeFor[From]().Kind(); (to == reflect.Float64) != (from == reflect.Float64) {
			rig.NeedFloat64(t)
		}
		src, _ := unaligned(r, data)
		dst := rig.Upload(r, elementsOfAnyBits[To](len(data)))
		if call.Size[To]() == call.Size[From]() {
			src = rig.Must(memory.Cast[From](dst.Buffer))(t)
			r.OK(algo.Convert(r.Stream, src, rig.Upload(r, data).Buffer))
		}
		r.OK(algo.Convert(r.Stream, dst.Buffer, src))
		got, want := dst.Contents(r), make([]To, len(data))
		for i, x := range data {
			want[i] = convertedExactly[To](x)
			if exactValueOf(want[i]) == nil && exactValueOf(got[i]) == nil {
				want[i] = got[i]
			}
		}
		sameBits(r, want, got)
	})
}

func convertsToEveryType[From algo.Element](t *testing.T) {
	data := hardToConvert[From]()
	convertsExactly[int8](t, data)
	convertsExactly[int16](t, data)
	convertsExactly[int32](t, data)
	convertsExactly[int64](t, data)
	convertsExactly[uint8](t, data)
	convertsExactly[uint16](t, data)
	convertsExactly[uint32](t, data)
	convertsExactly[uint64](t, data)
	convertsExactly[kernels.Float16](t, data)
	convertsExactly[kernels.BFloat16](t, data)
	convertsExactly[float32](t, data)
	convertsExactly[float64](t, data)
}

func TestConvertRoundsOnceAndSaturatesBetweenAllTypes(t *testing.T) {
	type metres int16
	convertsToEveryType[int8](t)
	convertsToEveryType[metres](t)
	convertsToEveryType[int32](t)
	convertsToEveryType[int64](t)
	convertsToEveryType[uint8](t)
	convertsToEveryType[uint16](t)
	convertsToEveryType[uint32](t)
	convertsToEveryType[uint64](t)
	convertsToEveryType[kernels.Float16](t)
	convertsToEveryType[kernels.BFloat16](t)
	convertsToEveryType[float32](t)
	convertsToEveryType[float64](t)
}

func TestConvertTakesAnyLength(t *testing.T) {
	type volts float32
	for _, n := range lengths(convert.Tile) {
		convertsExactly[kernels.Float16](t, generate[volts](random, n))
		convertsExactly[int](t, generate[int8](random, n))
	}
}

func TestConvertRefusesAWrongLengthOrOverlap(t *testing.T) {
	r := rig.Start(t)
	words := rig.Upload(r, make([]int32, 4)).Buffer
	bytes := rig.Must(rig.Must(memory.Cast[int8](words))(t).View(0, 4))(t)
	refused(r, algo.Convert(r.Stream, rig.Upload(r, make([]float32, 3)).Buffer, words), "algo.Convert: bad argument: dst has 3 elements, and needs 4")
	refused(r, algo.Convert(r.Stream, bytes, words), "src overlaps dst, and is not the same elements")
}
