package ptx

import (
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// exactReciprocal returns 1/v if v is a constant power of two, and both are normal.
// Otherwise it returns nil. Compilers of SPIR-V find these themselves.
func exactReciprocal(v *ir.Value) *ir.Value {
	if v.Op != ir.Const {
		return nil
	}
	limit := 0x1p1022
	if v.Type == ir.F32 {
		limit = 0x1p126
	}
	size := math.Abs(v.Float())
	if fraction, _ := math.Frexp(size); fraction != 0.5 || size > limit || size < 1/limit {
		return nil
	}
	return ir.Float(v.Type, 1/v.Float())
}
