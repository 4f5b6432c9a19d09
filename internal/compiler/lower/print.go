package lower

import (
	"go/types"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/report"
)

// printer is where print and println write, as package report lays it out.
type printer struct {
	log, cursor *ir.Value
	prints      bool
}

// printed is an operand in the log. It has bits, unless it is a string.
type printed struct {
	kind   report.Operand
	suffix byte
	bits   *ir.Value
	text   value
}

var cellSlot = slot{kind: integer, size: report.CellSize}

func (l *lowerer) print(args []value, of []types.Type, line bool) {
	var operands []printed
	for i, arg := range args {
		operands = append(operands, l.operandsOf(arg, of[i])...)
		if line {
			operands[len(operands)-1].suffix = ' '
		}
	}
	if len(operands) == 0 {
		operands = l.operandsOf(l.constantString(""), types.Typ[types.String])
	}
	if line {
		operands[len(operands)-1].suffix = '\n'
	}
	l.prints = l.prints || l.Reachable()
	add := func() { l.Within(ir.Print, func() { l.addToLog(operands) }) }
	if l.items != nil {
		add()
	} else {
		l.byLeader(add)
	}
}

func (l *lowerer) operandsOf(v value, t types.Type) []printed {
	if _, ok := t.Underlying().(*types.Basic); !ok {
		l.refuse("a kernel can print only numbers, bools and strings, and this is a %s", l.show(t))
	}
	floatBits := func(x leaf, narrow, wide report.Operand) printed {
		if x.v.Type == ir.F32 {
			return printed{kind: narrow, bits: l.Convert(l.Bitcast(x.v, ir.I32), ir.I64, false)}
		}
		return printed{kind: wide, bits: l.Bitcast(x.v, ir.I64)}
	}
	switch s := l.slots(t)[0]; {
	case s.kind == text:
		return []printed{{kind: report.Text, text: v}}
	case isComplex(t):
		return []printed{
			{kind: report.Text, text: l.constantString("(")},
			floatBits(v[0], report.Float32, report.Float64),
			floatBits(v[1], report.Imaginary32, report.Imaginary64),
		}
	case s.kind == float:
		return []printed{floatBits(v[0], report.Float32, report.Float64)}
	case s.kind == boolean:
		return []printed{{kind: report.Bool, bits: l.Select(v[0].v, ir.Int(1), ir.Int(0))}}
	case s.signed:
		return []printed{{kind: report.Int, bits: l.Convert(v[0].v, ir.I64, true)}}
	}
	return []printed{{kind: report.Uint, bits: l.Convert(v[0].v, ir.I64, false)}}
}

// cellsFor counts an operand's head too.
func (l *lowerer) cellsFor(p printed) *ir.Value {
	if p.bits != nil {
		return ir.Int(2)
	}
	return l.Binary(ir.Div, l.Binary(ir.Add, p.text[1].v, ir.Int(2*report.CellSize-1), false), ir.Int(report.CellSize), false)
}

// addToLog takes the cells for all the operands at once, so that no other item's come between.
func (l *lowerer) addToLog(operands []printed) {
	total := ir.Int(0)
	for _, p := range operands {
		total = l.Binary(ir.Add, total, l.cellsFor(p), false)
	}
	asked := l.Convert(l.extreme(true, total, ir.Int(report.LogCells), intSlot), ir.I32, false)
	first := l.Convert(l.atomicAccess(ir.AtomicAdd, ir.Relaxed, recordWord(0), l.cursor, asked), ir.I64, false)
	fits := l.Compare(ir.Le, l.Binary(ir.Add, first, total, false), ir.Int(report.LogCells), false)
	l.ifElse(fits, nil, func() value {
		at := l.Element(l.log, l.Binary(ir.Add, first, ir.Int(1), false), report.CellSize)
		for _, p := range operands {
			l.writeOperand(at, p)
			at = l.Element(at, l.cellsFor(p), report.CellSize)
		}
		return nil
	}, func() value {
		// The cursor must not wrap around. Only those who find it in range tell the host, whose memory is slow.
		l.atomicAccess(ir.AtomicSwap, ir.Relaxed, recordWord(0), l.cursor, word(report.LogCells+1))
		l.If(l.Compare(ir.Le, first, ir.Int(report.LogCells), false), func() { l.write(l.log, cellSlot, ir.Int(1)) })
		return nil
	})
}

func (l *lowerer) writeOperand(at *ir.Value, p printed) {
	head, body := ir.Int(int(p.kind)|int(p.suffix)<<report.SuffixShift), l.Element(at, ir.Int(1), report.CellSize)
	if p.bits != nil {
		l.write(at, cellSlot, head)
		l.write(body, cellSlot, p.bits)
		return
	}
	n := p.text[1].v
	l.write(at, cellSlot, l.Binary(ir.Or, head, l.Binary(ir.Shl, n, word(report.LengthShift), false), false))
	l.dispatch(p.text[0].withoutNil(), nil, func(c choice) value {
		l.Count(ir.Int(0), n, ir.Int(1), func(i *ir.Value) {
			l.write(l.Element(body, i, 1), byteSlot, l.read(l.Element(c.address(), i, 1), byteSlot))
		})
		return nil
	})
}
