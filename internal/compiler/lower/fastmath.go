package lower

import (
	"go/types"
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

const math32Path = source.KernelsPath + "/math32"

// approximations has an instruction for some functions of math32, and the factors before and after it.
var approximations = map[string]struct {
	before float64
	op     ir.Op
	after  float64
}{
	"Sqrt": {1, ir.QuickSqrt, 1}, "Sin": {1, ir.QuickSin, 1}, "Cos": {1, ir.QuickCos, 1},
	"Exp2": {1, ir.QuickExp2, 1}, "Exp": {math.Log2E, ir.QuickExp2, 1},
	"Log2": {1, ir.QuickLog2, 1}, "Log": {1, ir.QuickLog2, math.Ln2}, "Log10": {1, ir.QuickLog2, math.Ln2 / math.Ln10},
}

// isFast reports whether the current code may be approximate. The rest of math32,
// and the standard library, keep their stated accuracy.
func (l *lowerer) isFast() bool {
	pkg := l.frame.pkg
	return l.kernel != nil && l.kernel.FastMath && pkg.PkgPath != math32Path && !l.IsStandard(pkg)
}

// approximate does a call that fastmath changes.
func (l *lowerer) approximate(fn *types.Func, args []value) ([]value, bool) {
	if fn.Pkg().Path() != math32Path || !l.isFast() {
		return nil, false
	}
	if fn.Name() == "Sincos" {
		sin := l.Op(ir.QuickSin, ir.F32, args[0][0].v)
		return []value{one(sin), one(l.Op(ir.QuickCos, ir.F32, args[0][0].v))}, true
	}
	a, ok := approximations[fn.Name()]
	if !ok {
		return nil, false
	}
	scale := func(x *ir.Value, factor float64) *ir.Value {
		if factor == 1 {
			return x
		}
		return l.Binary(ir.Mul, x, ir.Float(ir.F32, factor), false)
	}
	return []value{one(scale(l.Op(a.op, ir.F32, scale(args[0][0].v, a.before)), a.after))}, true
}
