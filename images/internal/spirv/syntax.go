package spirv

import (
	"strings"
	"sync"
)

// A syntaxRow gives an instruction's operands as words: T for the result's
// type, R for the result, i for an id, c for the id of a scope or of memory
// semantics, n for a number, s for a string, in and ii for pairs, or an
// enumeration's name. A ? or * after a word makes it optional or repeated.
type syntaxRow struct {
	code     uint32
	name     string
	operands string
}

// An enumRow maps each value of an enumeration to the operands that follow it.
type enumRow struct {
	name   string
	mask   bool
	values map[uint32]string
}

type operandKind uint8

const (
	idOperand operandKind = iota
	scopeOperand
	numberOperand
	stringOperand
	idNumberPair
	idPair
	enumOperand
)

type operand struct {
	kind               operandKind
	optional, repeated bool
	enum               *enum
}

type enum struct {
	name   string
	mask   bool
	values map[uint32][]operand
}

type syntax struct {
	name               string
	hasType, hasResult bool
	isType, isConstant bool
	operands           []operand // those after the type and the result
}

type grammar struct {
	core, openCL []*syntax // by opcode
	openCLNames  map[string]bool
}

// loadGrammar is lazy, so that a program with no SPIR-V pays nothing for it.
var loadGrammar = sync.OnceValue(func() *grammar {
	enums := map[string]*enum{}
	for _, row := range enumSyntax {
		enums[row.name] = &enum{name: row.name, mask: row.mask, values: map[uint32][]operand{}}
	}
	for _, row := range enumSyntax {
		for value, operands := range row.values {
			enums[row.name].values[value] = parseSyntax("", operands, enums).operands
		}
	}
	byOpcode := func(rows []syntaxRow) (table []*syntax) {
		for _, row := range rows {
			for int(row.code) >= len(table) {
				table = append(table, nil)
			}
			table[row.code] = parseSyntax(row.name, row.operands, enums)
		}
		return table
	}
	g := &grammar{core: byOpcode(coreSyntax), openCL: byOpcode(openCLSyntax), openCLNames: map[string]bool{}}
	for _, row := range openCLSyntax {
		g.openCLNames[row.name] = true
	}
	return g
})

var operandKinds = map[string]operandKind{
	"i": idOperand, "c": scopeOperand, "n": numberOperand, "s": stringOperand, "in": idNumberPair, "ii": idPair,
}

func parseSyntax(name, operands string, enums map[string]*enum) *syntax {
	s := &syntax{
		name:       name,
		isType:     strings.HasPrefix(name, "OpType"),
		isConstant: strings.HasPrefix(name, "OpConstant") || strings.HasPrefix(name, "OpSpecConstant"),
	}
	for word := range strings.FieldsSeq(operands) {
		switch base := strings.TrimRight(word, "?*"); base {
		case "T":
			s.hasType = true
		case "R":
			s.hasResult = true
		default:
			o := operand{kind: operandKinds[base], optional: base != word, repeated: strings.HasSuffix(word, "*")}
			if o.enum = enums[base]; o.enum != nil {
				o.kind = enumOperand
			}
			s.operands = append(s.operands, o)
		}
	}
	return s
}

func lookup(table []*syntax, code uint32) *syntax {
	if code < uint32(len(table)) {
		return table[code]
	}
	return nil
}
