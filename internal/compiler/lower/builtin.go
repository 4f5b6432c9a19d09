package lower

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func (l *lowerer) builtin(e *ast.CallExpr) []value {
	switch name := types.ExprString(ast.Unparen(e.Fun)); name {
	case "len", "cap":
		l.count(l.typeOf(e.Args[0]))
		p := l.through(l.place(e.Args[0]))
		if array, ok := p.typ.Underlying().(*types.Array); ok {
			return []value{one(ir.Int(int(array.Len())))}
		}
		if name == "len" {
			return []value{l.load(p)[1:2]}
		}
		return []value{l.load(p)[2:]}
	case "min", "max":
		s, wanted := l.scalar(l.typeOf(e)), len(e.Args)
		if several, ok := l.typeOf(e.Args[0]).(*types.Tuple); ok {
			wanted = several.Len()
		}
		args := l.exprs(e.Args, make([]types.Type, wanted))
		v := args[0][0].v
		for _, arg := range args[1:] {
			v = l.extreme(name == "min", v, arg[0].v, s)
		}
		return []value{one(v)}
	case "clear":
		view := l.expr(e.Args[0])
		first := l.viewed(view, l.typeOf(e.Args[0]).Underlying().(*types.Slice).Elem(), ir.Int(0))
		l.clear(first.addr, first.typ, view[1].v)
	case "panic":
		reason := types.ExprString(e.Args[0])
		if c := l.info().Types[e.Args[0]].Value; c != nil && c.Kind() == constant.String {
			reason = constant.StringVal(c)
		} else if l.frame.pkg.PkgPath == "math/bits" {
			reason = cmp.Or(runtimeErrors[reason], reason)
		}
		l.fail(strings.ReplaceAll(reason, "\n", " "))
	case "make", "new", "append":
		l.refuse("%s is a heap allocation, which a kernel cannot make: use an array, or a slice parameter", name)
	case "copy":
		l.refuse("a kernel cannot use copy: assign the elements in a loop")
	default:
		l.refuse("a kernel cannot use %s", name)
	}
	return nil
}

// runtimeErrors has the text of the variables that math/bits panics with.
var runtimeErrors = map[string]string{"divideError": "runtime error: integer divide by zero", "overflowError": "runtime error: integer overflow"}

// floatOperations are of packages math and math32.
var floatOperations = map[string]ir.Op{
	"Sqrt": ir.Sqrt, "Rsqrt": ir.Rsqrt, "Abs": ir.Abs, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc, "RoundToEven": ir.RoundEven, "FMA": ir.FMA,
}

var bitcasts = map[string]ir.Type{"Float32bits": ir.I32, "Float32frombits": ir.F32, "Float64bits": ir.I64, "Float64frombits": ir.F64}

// intrinsic does a call that a device has an instruction for, or whose Go it cannot run.
func (l *lowerer) intrinsic(c *closure, args []value) ([]value, bool) {
	name, path := c.fn.Name(), c.fn.Pkg().Path()
	if recv := c.fn.Signature().Recv(); recv != nil {
		if isHandle(recv.Type()) {
			return l.groupMethod(name, c.receiver), true
		}
		return nil, false
	}
	var v *ir.Value
	switch op, ok := floatOperations[name]; {
	case ok && (path == "math" || path == kernelsPath+"/math32"):
		v = &ir.Value{Op: op, Type: args[0][0].v.Type}
		for _, arg := range args {
			v.Args = append(v.Args, arg[0].v)
		}
		l.Emit(v)
	case path == "math" && bitcasts[name] != ir.Void:
		v = l.Bitcast(args[0][0].v, bitcasts[name])
	case path == "math/bits":
		v = l.countBits(name, args)
	case path == "sync/atomic":
		return l.atomic(name, args)
	case path == rawPath:
		return l.raw(c, args)
	}
	return []value{one(v)}, v != nil
}

var bitCounts = regexp.MustCompile(`^(Len|TrailingZeros|OnesCount)(8|16|32|64)$`)

// countBits returns nil for a function that is compiled from its source.
func (l *lowerer) countBits(name string, args []value) *ir.Value {
	match := bitCounts.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	x := args[0][0].v
	count := func(op ir.Op, of *ir.Value) *ir.Value {
		return l.Emit(&ir.Value{Op: op, Type: x.Type, Args: []*ir.Value{of}, Max: uint64(x.Type.Bits())})
	}
	var n *ir.Value
	switch match[1] {
	case "Len":
		n = l.Binary(ir.Sub, ir.Constant(x.Type, uint64(x.Type.Bits())), count(ir.LeadingZeros, x), false)
	case "OnesCount":
		n = count(ir.OnesCount, x)
	default:
		bits, _ := strconv.Atoi(match[2])
		below := l.Binary(ir.And, l.complement(x, slot{kind: integer, size: bits / 8}), l.Binary(ir.Sub, x, ir.Constant(x.Type, 1), false), false)
		n = count(ir.OnesCount, below)
	}
	return l.Convert(n, ir.I64, false)
}
