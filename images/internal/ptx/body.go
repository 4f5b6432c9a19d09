package ptx

import "strings"

// A body holds what is known of the function that is being read.
type body struct {
	function *Function
	params   map[string]int      // index in function.Params
	loaded   map[string]register // those that were loaded from a parameter
	written  map[string]bool     // the registers written so far
	operands []string            // of the current instruction
}

// A register holds the value of a parameter.
type register struct {
	param     int
	use       Use
	rewritten bool // so its uses may be of another value
}

func (p *parser) readBody(f *Function) {
	p.body = body{function: f, operands: p.body.operands}
	b := &p.body
	if f.Kernel && len(f.Params) > 0 {
		b.params, b.loaded, b.written = map[string]int{}, map[string]register{}, map[string]bool{}
		for i, param := range f.Params {
			b.params[param.Name] = i
		}
	}
	p.expect("{")
	for depth := 1; depth > 0 && p.err == nil; {
		switch {
		case p.accept("{"):
			depth++
		case p.accept("}"):
			depth--
		case p.debugDirective(), p.accept(";"):
		case p.accept(".extern"):
			p.variableList(true)
		case p.token == ".visible" || p.token == ".entry" || p.token == ".func" || p.token == "":
			p.unexpected("the } that ends " + f.Name[:min(len(f.Name), 80)])
		case isDirective(p.token):
			p.skipPast(";")
		default:
			p.instruction()
		}
	}
	for _, r := range b.loaded {
		if r.rewritten {
			r.use = AsOther
		}
		f.Params[r.param].Use |= r.use
	}
}

// instruction reads an instruction or a label.
func (p *parser) instruction() {
	if p.accept("@") {
		p.accept("!")
		p.name()
	}
	opcode := p.name()
	if p.accept(":") {
		return
	}
	b := &p.body
	b.operands = b.operands[:0]
	results, depth := -1, 0
	for p.token != ";" && p.token != "" && depth >= 0 {
		switch token := p.next(); {
		case token == "{" || token == "[" || token == "(":
			if token == "[" && results < 0 {
				results = 0 // a store, which writes no register
			}
			depth++
		case token == "}" || token == "]" || token == ")":
			depth--
		case token == "," && depth == 0 && results < 0:
			results = len(b.operands)
		case isName(token):
			b.operands = append(b.operands, token)
		}
	}
	if depth != 0 {
		p.fail("%.40s has unbalanced brackets or lacks its semicolon", opcode)
	}
	p.expect(";")

	p.module.Float64 = p.module.Float64 || strings.Contains(opcode, ".f64")
	p.noteMentions(opcode)
	if b.params != nil {
		b.noteUses(opcode, b.operands[:max(results, 0)], b.operands[max(results, 0):])
	}
}

func (p *parser) noteMentions(opcode string) {
	f, namesFunction := p.body.function, false
	for _, name := range p.body.operands {
		_, isFunction := p.functions[name]
		if _, isVariable := p.variables[name]; isFunction || isVariable {
			f.Mentions = append(f.Mentions, name)
		}
		namesFunction = namesFunction || isFunction
	}
	if operation, _, _ := strings.Cut(opcode, "."); operation == "call" && !namesFunction {
		f.CallsIndirectly = true
	}
}

// noteUses follows a parameter as far as the register that it is loaded into.
func (b *body) noteUses(opcode string, results, sources []string) {
	isLoad := strings.HasPrefix(opcode, "ld.param") && len(results) == 1 && len(sources) == 1
	for _, name := range sources {
		if r, ok := b.loaded[name]; ok {
			r.use |= classify(opcode, b.function.Params[r.param].Size)
			b.loaded[name] = r
		} else if i, ok := b.params[name]; ok && !isLoad {
			b.function.Params[i].Use |= AsOther
		}
	}
	for _, name := range results {
		r, wasLoaded := b.loaded[name]
		if wasLoaded {
			r.rewritten = true
			b.loaded[name] = r
		}
		if isLoad {
			b.noteLoad(opcode, name, sources[0])
		}
		b.written[name] = true
	}
}

func (b *body) noteLoad(opcode, into, from string) {
	i, ok := b.params[from]
	if !ok {
		return
	}
	if param := &b.function.Params[i]; b.written[into] || typeSizes[lastSuffix(opcode)] != param.Size {
		param.Use |= AsOther
	} else {
		b.loaded[into] = register{param: i}
	}
}

// classify says what an instruction takes a source of the given size for. The
// last suffix of an opcode is the type of its sources.
func classify(opcode string, size int) Use {
	if strings.HasPrefix(opcode, "cvta.to.global") {
		return AsAddress
	}
	suffix := lastSuffix(opcode)
	if size == 0 || typeSizes[suffix] != size {
		return AsOther
	}
	switch operation, _, _ := strings.Cut(opcode, "."); operation {
	case "add", "sub", "mul", "mad", "fma", "div", "rem", "min", "max", "abs", "neg", "setp", "set", "cvt",
		"mul24", "mad24", "sqrt", "rsqrt", "rcp", "sin", "cos", "lg2", "ex2", "tanh", "copysign", "testp":
		switch {
		case suffix == ".f32" || suffix == ".f64":
			return AsFloat
		case suffix[1] == 's' || suffix[1] == 'u':
			return AsInteger
		}
	}
	return AsOther
}

func lastSuffix(opcode string) string { return opcode[max(strings.LastIndexByte(opcode, '.'), 0):] }
