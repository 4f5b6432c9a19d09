package lower

import (
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// floatOperations are of packages math and math32.
var floatOperations = map[string]ir.Op{
	"Sqrt": ir.Sqrt, "Rsqrt": ir.Rsqrt, "Abs": ir.Abs, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc, "RoundToEven": ir.RoundEven, "FMA": ir.FMA,
	"roughReciprocal": ir.Reciprocal,
}

var bitcasts = map[string]ir.Type{"Float32bits": ir.I32, "Float32frombits": ir.F32, "Float64bits": ir.I64, "Float64frombits": ir.F64}

// intrinsic does a call that a device has an instruction for, or whose Go it cannot run.
func (l *lowerer) intrinsic(c choice, args []value) ([]value, bool) {
	name, path := c.fn.Name(), c.fn.Pkg().Path()
	if recv := c.fn.Signature().Recv(); recv != nil {
		switch {
		case source.IsOfKernels(recv.Type(), "ItemVar"):
			return []value{l.ownValue(c.parts[0])}, true
		case isHandle(recv.Type()):
			return l.groupMethod(name, c.parts[0], args), true
		case source.IsOfKernels(recv.Type(), "Float16") && name == "Float32":
			return []value{one(l.Op(ir.FromHalf, ir.F32, c.parts[0].v))}, true
		}
		return nil, false
	}
	if results, ok := l.approximate(c.fn, args); ok {
		return results, true
	}
	var v *ir.Value
	switch op, ok := floatOperations[name]; {
	case ok && (path == "math" || path == math32Path):
		v = &ir.Value{Op: op, Type: args[0][0].v.Type}
		for _, arg := range args {
			v.Args = append(v.Args, arg[0].v)
		}
		l.Emit(v)
	case path == "math" && bitcasts[name] != ir.Void:
		v = l.Bitcast(args[0][0].v, bitcasts[name])
	case path == "math/bits" && wideOperations[name] != 0:
		return l.wideArithmetic(wideOperations[name], args), true
	case path == "math/bits":
		v = l.countBits(name, args)
	case path == source.KernelsPath:
		return l.kernelsFunction(c, args)
	case path == subgroupPath:
		return l.subgroupFunction(c, args)
	case path == source.SupportPath:
		return l.primitive(c, args)
	case path == "sync/atomic":
		return l.atomic(c.fn, args)
	case path == rawPath:
		return l.raw(c, args)
	case path == "errors" && name == "Is":
		return []value{l.errorsIs(c.fn.Pkg(), args[0], args[1])}, true
	case path == "crypto/internal/constanttime" && name == "boolToUint8":
		v = l.Select(args[0][0].v, word(1), word(0))
	case name == "Clone" && (path == "strings" || path == "internal/stringslite"):
		return args, true // Nothing can tell a string from its copy.
	case path == "strconv" && (name == "baseError" || name == "bitSizeError"):
		// Every parser can reach these, which put a number into the text of a NumError's cause.
		fields := slices.Concat(args[0], args[1], l.support("newWordless")[0])
		t := literalType(c.fn.Signature().Results().At(0).Type())
		return []value{{l.pointerTo(l.newVariable(c.fn, t, fields))}}, true
	case path == "crypto/internal/fips140" && name == "RecordApproved":
		return nil, true // It only sets a flag of the goroutine, for audits.
	case path == "internal/abi" && name == "EscapeNonString":
		return nil, true // It only tells the Go compiler where to put its argument.
	}
	return []value{one(v)}, v != nil
}

// errorsIs does without the reflection of errors.Is, which asks only whether the target can be compared.
func (l *lowerer) errorsIs(errors *types.Package, err, target value) value {
	search, ok := errors.Scope().Lookup("is").(*types.Func)
	if !ok || search.Signature().Params().Len() != 3 {
		l.refuse("this compiler does not know errors.Is of this Go release: compare with ==")
	}
	errIsNil, targetIsNil := l.is(err[0], nilShape), l.is(target[0], nilShape)
	return l.ifElse(l.Binary(ir.Or, errIsNil, targetIsNil, false), []slot{boolSlot}, func() value {
		return one(l.Binary(ir.And, errIsNil, targetIsNil, false))
	}, func() value {
		target := target[0].withoutNil()
		canCompare := l.matches(target, func(c choice) bool { return types.Comparable(c.typ) })
		return l.invoke(l.namedFunction(search, nil, nil).choices[0], []value{{err[0].withoutNil()}, {target}, one(canCompare)})[0]
	})
}
