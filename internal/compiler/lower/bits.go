package lower

import (
	"regexp"
	"strconv"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// wideOperations are the functions of math/bits that have two results, and an instruction.
var wideOperations = map[string]ir.Op{
	"Mul64": ir.MulHigh, "Add64": ir.AddCarry, "Add32": ir.AddCarry, "Sub64": ir.SubBorrow, "Sub32": ir.SubBorrow,
}

func (l *lowerer) wideArithmetic(op ir.Op, args []value) []value {
	x, y := args[0][0].v, args[1][0].v
	if op == ir.MulHigh {
		high := l.Op(op, x.Type, x, y)
		return []value{one(high), one(l.Binary(ir.Mul, x, y, false))}
	}
	v := l.Op(op, x.Type, x, y, args[2][0].v)
	return []value{one(v), one(l.Emit(&ir.Value{Op: ir.Carry, Type: x.Type, Args: []*ir.Value{v}, Max: 1}))}
}

var bitCounts = regexp.MustCompile(`^(Len|TrailingZeros|OnesCount)(8|16|32|64)$`)

// countBits returns nil for a function that is compiled from its source.
func (l *lowerer) countBits(name string, args []value) *ir.Value {
	match := bitCounts.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	x := args[0][0].v
	var n *ir.Value
	switch match[1] {
	case "Len":
		n = l.Binary(ir.Sub, ir.Constant(x.Type, uint64(x.Type.Bits())), l.CountBits(ir.LeadingZeros, x), false)
	case "OnesCount":
		n = l.CountBits(ir.OnesCount, x)
	default:
		bits, _ := strconv.Atoi(match[2])
		below := l.Binary(ir.And, l.complement(x, slot{kind: integer, size: bits / 8}), l.Binary(ir.Sub, x, ir.Constant(x.Type, 1), false), false)
		n = l.CountBits(ir.OnesCount, below)
	}
	return l.Convert(n, ir.I64, false)
}
