package spirv

import "math/bits"

// An operandReader steps through an instruction's operands as its syntax says.
type operandReader struct {
	m     *Module
	in    Inst
	rest  []uint32
	visit func(id uint32, kind operandKind) error // may be nil
}

// readOperands checks the shape of an instruction, and visits each id among
// its operands. Without a visitor it looks no id up, so it can run before
// all are defined.
func (m *Module) readOperands(in Inst, visit func(uint32, operandKind) error) error {
	r := operandReader{m: m, in: in, rest: in.Args, visit: visit}
	operands := in.syntax.operands
	switch {
	case in.Op == opSpecConstantOp && len(in.Args) > 0:
		inner := lookup(m.grammar.core, in.Args[0])
		if inner == nil || !inner.hasType || !foldable(in.Args[0]) {
			return in.errorf("cannot apply opcode %d", in.Args[0])
		}
		operands, r.rest = inner.operands, in.Args[1:]
	case in.Op == opExtInst && visit != nil:
		switch m.extendedSet(in.Args[0]) {
		case openCLSet:
			inner := lookup(m.grammar.openCL, in.Args[1])
			if inner == nil {
				return in.errorf("names the unknown OpenCL function %d", in.Args[1])
			}
			operands, r.rest = inner.operands, in.Args[2:]
		case openCLDebugSet, draftDebugSet:
			return nil // its operands mix numbers and ids
		case unknownSet:
			return in.errorf("names no instruction set")
		}
	}
	if err := r.read(operands); err != nil {
		return err
	}
	if len(r.rest) > 0 {
		return in.errorf("has too many operands")
	}
	return nil
}

// foldable reports whether OpSpecConstantOp may apply an opcode.
func foldable(op uint32) bool {
	return opAccessChain <= op && op <= opNot && op != opCopyObject || op >= firstVendorValue
}

func (r *operandReader) read(operands []operand) error {
	for _, o := range operands {
		if len(r.rest) == 0 && !o.optional {
			return r.in.errorf("has too few operands")
		}
		for more := true; more && len(r.rest) > 0; more = o.repeated {
			if err := r.readOne(o); err != nil {
				return err
			}
		}
	}
	return nil
}

var pairs = map[operandKind][]operand{
	idPair:       {{kind: idOperand}, {kind: idOperand}},
	idNumberPair: {{kind: idOperand}, {kind: numberOperand}},
}

func (r *operandReader) readOne(o operand) error {
	switch o.kind {
	case stringOperand:
		return r.readString()
	case idPair, idNumberPair:
		return r.read(pairs[o.kind])
	}
	word := r.rest[0]
	r.rest = r.rest[1:]
	switch {
	case o.kind == numberOperand:
		return nil
	case o.kind != enumOperand && r.visit == nil:
		return nil
	case o.kind != enumOperand:
		return r.visit(word, o.kind)
	case !o.enum.mask:
		return r.readEnumerant(o.enum, word)
	}
	for ; word != 0; word &= word - 1 {
		if err := r.readEnumerant(o.enum, word&-word); err != nil {
			return err
		}
	}
	return nil
}

func (r *operandReader) readEnumerant(e *enum, value uint32) error {
	operands, known := e.values[value]
	// Compilers write vendors' hints as drafts had them, and drivers pass over them.
	isHint := e.name == "Decoration" || e.name == "ExecutionMode" || e.name == "LoopControl"
	switch {
	case value >= firstVendorValue && (known && isHint || !known && r.m.extended):
		r.rest = nil
		return nil
	case !known:
		return r.in.errorf("has the unknown %s %d", e.name, value)
	}
	return r.read(operands)
}

func (r *operandReader) readString() error {
	for i, word := range r.rest {
		zeros := (word - 0x01010101) &^ word & 0x80808080
		if zeros == 0 {
			continue
		}
		if word>>(bits.TrailingZeros32(zeros)&^7) != 0 {
			return r.in.errorf("has junk after a string")
		}
		r.rest = r.rest[i+1:]
		return nil
	}
	return r.in.errorf("has an unterminated string")
}
