package randomkernels

import (
	"fmt"
	"strings"
)

const (
	exprDepth  = 3
	maxNesting = 5
)

// statements returns up to n of them, and at least one, in the current scope.
func (g *generator) statements(n int) string {
	text := g.statement()
	for ; n > 1 && g.budget > 0; n-- {
		text += g.statement()
	}
	return text
}

// block returns statements in a new scope, which starts with vars.
func (g *generator) block(vars ...variable) string {
	defer g.enter()()
	first := len(g.vars)
	g.vars = append(g.vars, vars...)
	text := g.statements(1 + g.IntN(3))
	return text + g.observe(first)
}

// mayNest reports whether there is room for a statement that has others inside.
func (g *generator) mayNest() bool { return g.budget > 0 && g.nesting < maxNesting }

func (g *generator) statement() string {
	g.budget--
	if g.chance(min(25*len(g.features), 50)) {
		if text := g.featureStatement(); text != "" {
			return text
		}
	}
	choices := []func() string{g.definition, g.definition, g.definition, g.assignment, g.assignment, g.update, g.update, g.update, g.alias, g.exchange, g.wide}
	if g.mayNest() {
		choices = append(choices, g.ifStatement, g.ifStatement, g.loop, g.loop, g.loop, g.switchStatement, g.callStatement, g.callStatement)
		if g.wholeGroup {
			choices = append(choices, g.itemLoop, g.itemLoop, g.itemLoop, g.itemLoop)
		}
	}
	for range min(2*len(g.targets), 5) + 1 {
		choices = append(choices, g.jump)
	}
	for {
		// A choice returns nothing if it has nothing to work on.
		if text := pick(g.Rand, choices...)(); text != "" {
			return text
		}
	}
}

func (g *generator) definition() string {
	t, name := g.anyType(), g.fresh("v")
	text := "var " + name + " " + t.name + "\n"
	if g.chance(90) {
		text = name + " := " + g.operand(t, exprDepth) + "\n"
	}
	g.declare(variable{name: name, typ: t})
	return text
}

// destination returns something to assign to, which is small enough to copy.
func (g *generator) destination() variable {
	if g.chance(20) {
		return g.place(func(t *typ) bool { return t.kind == structure || t.kind == array && t.length <= 5 }, true, 1)
	}
	return g.place((*typ).isScalar, true, 1)
}

func (g *generator) assignment() string {
	p := g.destination()
	if p.typ == nil {
		return ""
	}
	return p.name + " = " + g.operand(p.typ, exprDepth) + "\n"
}

func (g *generator) update() string {
	p := g.place(func(t *typ) bool { return t.kind == integer || t.kind == float }, true, 1)
	switch {
	case p.typ == nil:
		return ""
	case g.chance(12):
		return p.name + pick(g.Rand, "++\n", "--\n")
	case p.typ.kind == float:
		return p.name + pick(g.Rand, " += ", " -= ") + g.operand(p.typ, exprDepth-1) + "\n"
	}
	op, right := g.operator(p.typ, exprDepth-1)
	return p.name + " " + op + "= " + right + "\n"
}

func (g *generator) exchange() string {
	x := g.destination()
	if x.typ == nil {
		return ""
	}
	y := g.place(x.typ.is, true, 1)
	if g.chance(30) {
		return fmt.Sprintf("lib.Swap(&%s, &%s)\n", x.name, y.name)
	}
	return fmt.Sprintf("%s, %s = %[2]s, %s\n", x.name, y.name, pick(g.Rand, x.name, g.expr(x.typ, 2)))
}

// wide calls a function of math/bits that has two results.
func (g *generator) wide() string {
	t := pick(g.Rand, tUint32, tUint64)
	name, args := pick(g.Rand, "Mul", "Add", "Sub"), g.expr(t, 1)+", "+g.operand(t, 1)
	if name != "Mul" {
		args += ", " + g.expr(t, 0) + "&1"
	}
	return g.defineTwo(t, t, fmt.Sprintf("bits.%s%d(%s)", name, t.bits, args))
}

// alias declares a pointer or a slice.
func (g *generator) alias() string {
	if g.chance(40) {
		p, name := g.destination(), g.fresh("p")
		if p.typ == nil {
			return ""
		}
		g.declare(variable{name: "(*" + name + ")", typ: p.typ, alias: true})
		return name + " := &" + p.name + "\n"
	}
	text, view := g.view(func(*typ) bool { return true }, false)
	if text == "" {
		return ""
	}
	view.name = g.fresh("s")
	text = g.declare(view) + " := " + text + "\n"
	if g.chance(30) {
		text += fmt.Sprintf("if len(%[1]s) > 1 && %[2]s {\n%[1]s = %[1]s[%[3]s]\n}\n", view.name, g.expr(tBool, 1), pick(g.Rand, "1:", ":1", ":cap("+view.name+")"))
	}
	return text
}

// view slices an array or a slice whose elements are wanted, if there is one.
func (g *generator) view(wanted func(*typ) bool, writable bool) (string, variable) {
	p := g.place(func(t *typ) bool { return t.elem != nil && wanted(t.elem) }, writable, 0)
	if p.typ == nil {
		return "", p
	}
	i := g.index(p, 1)
	bounds := pick(g.Rand, ":", i+":", ":("+i+")+1", i+":("+i+")+1", ":("+i+")+1:len("+p.name+")")
	return p.name + "[" + bounds + "]", variable{typ: sliceOf(p.typ.elem), readOnly: p.readOnly, alias: true}
}

func (g *generator) ifStatement() string {
	defer g.enter()()
	text := "if "
	if t := g.integerType(); g.chance(15) {
		name := g.fresh("v")
		text += fmt.Sprintf("%s := %s; %[1]s&1 == 0 %[3]s ", name, g.expr(t, 2), pick(g.Rand, "&&", "||"))
		g.declare(variable{name: name, typ: t})
	}
	text += g.expr(tBool, 2) + " {\n" + g.block() + "}"
	switch {
	case g.budget > 0 && g.chance(20):
		return text + " else " + g.ifStatement()
	case g.chance(50):
		return text + " else {\n" + g.block() + "}\n"
	}
	return text + "\n"
}

// labelled returns a loop or a switch, with a label if its body uses that.
func (g *generator) labelled(isLoop bool, statement func() string) string {
	defer g.enter()()
	t := &target{label: g.fresh("L"), isLoop: isLoop}
	g.targets = append(g.targets, t)
	text := statement()
	if t.used {
		return t.label + ":\n" + text
	}
	return text
}

// loop ends after a few rounds, since its body cannot change what counts them.
func (g *generator) loop() string {
	return g.labelled(true, func() string { return g.hint() + g.plainLoop() })
}

func (g *generator) plainLoop() string {
	i := variable{name: g.fresh("i"), typ: pick(g.Rand, integers...), readOnly: true}
	rounds := pick(g.Rand, i.typ.of(fmt.Sprint(g.IntN(4))), g.expr(i.typ, 1)+"&3", g.expr(i.typ, 1)+"%5")
	p := g.place(func(t *typ) bool { return t.elem != nil && t.length <= 5 }, false, 0)
	switch n := g.IntN(8); {
	case n < 3 && p.typ != nil:
		v := variable{name: g.fresh("v"), typ: p.typ.elem}
		if i.typ = tInt; n == 0 {
			return fmt.Sprintf("for %s := range %s {\n%s}\n", i.name, p.name, g.block(i))
		}
		if p.typ.kind == array && g.chance(30) {
			p.name = "&" + p.name
		}
		return fmt.Sprintf("for %s, %s := range %s {\n%s}\n", i.name, v.name, p.name, g.block(i, v))
	case n < 5:
		i.readOnly = false // each round has its own
		return fmt.Sprintf("for %s := range %s {\n%s}\n", i.name, rounds, g.block(i))
	case n < 6:
		return fmt.Sprintf("for %[1]s := %[2]s; %[1]s > 0 && %[3]s; %[1]s-- {\n%[4]s}\n", i.name, rounds, g.expr(tBool, 1), g.block(i))
	case n < 7:
		return fmt.Sprintf("for %[1]s := %[2]s; ; {\nif %[1]s++; %[1]s > 4 {\nbreak\n}\n%[3]s}\n", i.name, rounds, g.block(i))
	}
	// The counter may wrap around on its way.
	return fmt.Sprintf("for %[1]s, end := %[2]s, %[2]s+3; %[1]s != end; %[1]s++ {\n%[3]s}\n", i.name, g.expr(i.typ, 0), g.block(i))
}

func (g *generator) switchStatement() string {
	return g.labelled(false, func() string {
		t, tagged, values, cases := g.integerType(), g.chance(70), g.Perm(8), 1+g.IntN(4)
		text, otherwise := "switch {\n", g.IntN(cases+2)
		if tagged {
			text = "switch " + g.expr(t, 2) + " & 7 {\n"
		}
		for i := range cases {
			switch {
			case i == otherwise:
				text += "default:\n"
			case tagged:
				text += fmt.Sprintf("case %d, %s:\n", values[i], pick(g.Rand, fmt.Sprint(values[i+4]), g.expr(t, 0)))
			default:
				text += "case " + g.expr(tBool, 1) + ":\n"
			}
			if text += g.block(); i < cases-1 && g.chance(30) {
				text += "fallthrough\n"
			}
		}
		return text + "}\n"
	})
}

// jump leaves on a condition that is seldom true, so that what follows is tested too.
func (g *generator) jump() string {
	var how string
	switch {
	case g.risky():
		how = "panic(\"on purpose\")\n"
	case len(g.targets) == 0 || g.chance(20):
		how = g.leave()
	default:
		t := pick(g.Rand, g.targets...)
		if how = "break"; t.isLoop && g.chance(50) {
			how = "continue"
		}
		if t != g.targets[len(g.targets)-1] || g.chance(20) {
			how, t.used = how+" "+t.label, true
		}
	}
	return fmt.Sprintf("if %s&3 == %d && %s {\n%s\n}\n", g.expr(g.integerType(), 0), g.IntN(4), g.expr(tBool, 1), strings.TrimSpace(how))
}
