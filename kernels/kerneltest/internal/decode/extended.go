package decode

import (
	"math"
	"math/bits"
	"strings"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

// The numbers in OpenCL.std of the instructions that have no place in the tables below.
const (
	clAbs         = 23
	clFMA         = 26
	clMad         = 42
	clRsqrt       = 56
	clNativeRsqrt = 91
	clPrintf      = 184
)

// unaryFunctions and binaryFunctions have those on floats, by their numbers in
// OpenCL.std. The numbers from 81 are the native forms. A float32 is computed as
// a float64, which rounds a square root correctly and the others well.
var unaryFunctions = map[uint32]func(float64) float64{
	0: math.Acos, 1: math.Acosh, 3: math.Asin, 4: math.Asinh, 6: math.Atan, 8: math.Atanh, 11: math.Cbrt,
	12: math.Ceil, 14: math.Cos, 15: math.Cosh, 17: math.Erfc, 18: math.Erf, 19: math.Exp, 20: math.Exp2,
	22: math.Expm1, 25: math.Floor, 37: math.Log, 38: math.Log2, 39: math.Log10, 40: math.Log1p, 41: math.Logb,
	53: math.RoundToEven, 55: math.Round, 57: math.Sin, 59: math.Sinh, 61: math.Sqrt, 62: math.Tan,
	63: math.Tanh, 65: math.Gamma, 66: math.Trunc,
	81: math.Cos, 83: math.Exp, 84: math.Exp2, 86: math.Log, 87: math.Log2, 88: math.Log10, 92: math.Sin,
	93: math.Sqrt, 94: math.Tan,
}

var binaryFunctions = map[uint32]func(x, y float64) float64{
	7: math.Atan2, 13: math.Copysign, 24: math.Dim, 27: ignoringNaN(math.Max), 28: ignoringNaN(math.Min),
	29: math.Mod, 32: math.Hypot, 48: math.Pow, 50: math.Pow, 51: math.Remainder,
	82: func(x, y float64) float64 { return x / y },
}

// ignoringNaN makes f return its other operand if one is NaN.
func ignoringNaN(f func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return f(x, y)
	}
}

// integerFunctions has those on integers.
var integerFunctions = map[uint32]integerOperation{
	141: signedAbs, 151: leadingZeros, 152: trailingZeros, 156: signedMax, 157: unsignedMax,
	158: signedMin, 159: unsignedMin, 161: rotate, 166: onesCount, 203: highProduct,
}

func signedAbs(x, _ uint64, spare uint8) uint64 { return signedMax(x, -x, spare) }

func leadingZeros(x, _ uint64, spare uint8) uint64 {
	return uint64(bits.LeadingZeros64(x) - int(spare))
}

func trailingZeros(x, _ uint64, spare uint8) uint64 {
	return uint64(min(bits.TrailingZeros64(x), 64-int(spare)))
}

func rotate(x, count uint64, spare uint8) uint64 {
	width := uint64(64 - spare)
	return x<<(count%width) | x>>(width-count%width)
}

func highProduct(x, y uint64, spare uint8) uint64 {
	high, _ := bits.Mul64(x<<spare, y)
	return high
}

// extended translates an OpExtInst. args are its set, its number and its operands.
func (t *translator) extended(result *dataType, args []uint32) []Reg {
	set, number, operands := t.sets[args[0]], args[1], args[2:]
	switch {
	case strings.Contains(strings.ToLower(set), "debug"):
		return nil
	case set != "OpenCL.std":
		refuse("has an instruction of the set %s", set)
	case number == clPrintf:
		refuse("calls printf")
	case number >= clLoadVector && number <= clStoreHalvesRounded:
		return t.vectorAccess(result, number, operands)
	}
	return t.eachComponent(result, operands, t.callOf(openCLFunc(number, result.component())))
}

func openCLFunc(number uint32, of *dataType) Func {
	switch {
	case number == clAbs:
		magnitude := of.mask() >> 1
		return func(x, _, _ uint64) uint64 { return x & magnitude }
	case number == clFMA || number == clMad:
		return fusedFunc(floatSize(of))
	case number == clRsqrt || number == clNativeRsqrt:
		return floatFunc(of, func(x, _ float64) float64 { return 1 / math.Sqrt(x) })
	case unaryFunctions[number] != nil:
		f := unaryFunctions[number]
		return floatFunc(of, func(x, _ float64) float64 { return f(x) })
	case binaryFunctions[number] != nil:
		return floatFunc(of, binaryFunctions[number])
	case integerFunctions[number] == nil:
		refuse("calls function %d of OpenCL.std", number)
	}
	return integerFunc(of, integerFunctions[number])
}

func fusedFunc(size int) Func {
	if size == 8 {
		return func(x, y, z uint64) uint64 {
			return floatBits(math.FMA(asFloat(x, 8), asFloat(y, 8), asFloat(z, 8)), 8)
		}
	}
	single := func(x uint64) float32 { return math.Float32frombits(uint32(x)) }
	return func(x, y, z uint64) uint64 {
		return uint64(math.Float32bits(math32.FMA(single(x), single(y), single(z))))
	}
}
