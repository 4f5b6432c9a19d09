package ptx

import "strings"

var typeSizes = map[string]int{
	".b8": 1, ".s8": 1, ".u8": 1, ".pred": 1,
	".b16": 2, ".s16": 2, ".u16": 2, ".f16": 2, ".bf16": 2,
	".b32": 4, ".s32": 4, ".u32": 4, ".f32": 4, ".f16x2": 4, ".bf16x2": 4,
	".b64": 8, ".s64": 8, ".u64": 8, ".f64": 8, ".texref": 8, ".samplerref": 8, ".surfref": 8,
	".b128": 16,
}

// qualifiers reads what comes before the name in a declaration.
func (p *parser) qualifiers() Variable {
	if !isDirective(p.token) {
		p.unexpected("a state space")
	}
	v, lanes := Variable{Space: p.next()}, 1
	for isDirective(p.token) {
		switch directive := p.next(); directive {
		case ".align":
			align := p.number()
			if align == 0 || align&(align-1) != 0 {
				p.fail("the alignment %d is not a power of two", align)
			}
			if v.PointsTo == "" {
				v.Align = align
			} else {
				v.TargetAlign = align
			}
		case ".attribute":
			p.skipParentheses()
		case ".v2", ".v4", ".v8":
			lanes, v.Aggregate = int(directive[2]-'0'), true
		case ".ptr":
			v.PointsTo = ".generic"
		case ".global", ".const", ".shared", ".local":
			v.PointsTo = directive
		default:
			v.Type = directive
		}
	}
	if v.Size = lanes * typeSizes[v.Type]; v.Size == 0 {
		p.unexpected("a known type")
	}
	if v.Align == 0 {
		v.Align = v.Size
	}
	return v
}

// declarator reads a name and its dimensions. An open one gives a size of zero.
func (p *parser) declarator(v Variable) Variable {
	v.Name = p.name()
	for p.accept("[") {
		length := 0
		if p.token != "]" {
			length = p.number()
		}
		p.expect("]")
		if length > maxSize/max(v.Size, 1) {
			p.fail("the array %.80s is too large", v.Name)
		}
		v.Size, v.Aggregate = v.Size*length, true
	}
	return v
}

func (p *parser) variableList(external bool) {
	common := p.qualifiers()
	common.External = external
	for more := true; more; more = p.accept(",") {
		v := p.declarator(common)
		v.Name = strings.Clone(v.Name)
		if p.accept("=") {
			if values := p.initializer(); v.Size == 0 {
				v.Size = values * typeSizes[v.Type]
			}
		}
		if i, declared := p.variables[v.Name]; !declared {
			p.variables[v.Name] = len(p.module.Variables)
			p.module.Variables = append(p.module.Variables, v)
		} else if !external {
			p.module.Variables[i] = v
		}
	}
	p.expect(";")
}

// initializer skips a variable's initial value, and counts its elements.
func (p *parser) initializer() int {
	values := 1
	for depth := 0; p.token != "" && p.token != ";" && (depth > 0 || p.token != ","); {
		switch p.next() {
		case "{", "(":
			depth++
		case "}", ")":
			depth--
		case ",":
			values++
		}
	}
	return values
}
