package randomkernels

import (
	"fmt"
	"strings"
)

// Struct is an argument for a parameter that is a struct with slices. Its fields are named F0, F1 and so on.
type Struct []any

// parameter adds one to the kernel, and returns its name.
func (g *generator) parameter(prefix, typeName string, argument any) string {
	name := g.fresh(prefix)
	g.params += ", " + name + " " + typeName
	g.args = append(g.args, argument)
	return name
}

// readSlice returns the type of a parameter that the kernel does not write to.
func (g *generator) readSlice(elem *typ) string {
	if g.has(readOnly) {
		return "kernels.ReadOnly[" + elem.name + "]"
	}
	return "[]" + elem.name
}

// makeGeneric gives the kernel the type parameter T, and a parameter of that type. It
// returns the option that lists its instances, and the name of the one to launch.
func (g *generator) makeGeneric() (option, instance string) {
	var list []*typ
	var names []string
	for _, i := range g.Perm(len(integers))[:1+g.IntN(2)] {
		list = append(list, integers[i])
		names = append(names, integers[i].name)
	}
	t := pick(g.Rand, list...)
	g.generic = true
	g.declare(variable{name: g.parameter("a", tGeneric.name, g.argument(t)), typ: tGeneric})
	return " types=" + strings.Join(names, ","), g.name + strings.ToUpper(t.name[:1]) + t.name[1:]
}

// shape is a struct of slices and numbers.
type shape struct {
	text string
	// slices and numbers have the paths of its fields, such as .F1.F0.
	slices, numbers []variable
	argument        func() Struct
}

// newShape returns one that has a slice, with an element for each item, among fields of any size.
func (g *generator) newShape(path string, depth int) (s shape) {
	var fields []func() any
	n := 1 + g.IntN(3)
	surely := g.IntN(n)
	for i := range n {
		name := fmt.Sprint(path, ".F", i)
		switch t := pick(g.Rand, integers...); {
		case depth > 0 && g.chance(25):
			inner := g.newShape(name, depth-1)
			s.text += fmt.Sprintf("F%d %s\n", i, inner.text)
			s.slices = append(s.slices, inner.slices...)
			s.numbers = append(s.numbers, inner.numbers...)
			fields = append(fields, func() any { return inner.argument() })
		case i == surely || g.chance(25):
			s.text += fmt.Sprintf("F%d []%s\n", i, t.name)
			s.slices = append(s.slices, variable{name: name, typ: t})
			fields = append(fields, func() any { return g.newBuffer(t, g.everyone()+g.IntN(3), g.randomBits) })
		default:
			t = pick(g.Rand, t, t, tBool, tFloat32)
			s.text += fmt.Sprintf("F%d %s\n", i, t.name)
			s.numbers = append(s.numbers, variable{name: name, typ: t})
			fields = append(fields, func() any { return g.argument(t) })
		}
	}
	s.text = "struct {\n" + s.text + "}"
	s.argument = func() (values Struct) {
		for _, field := range fields {
			values = append(values, field())
		}
		return values
	}
	return s
}

// structPhase adds two parameters of one struct type, which may take turns.
func (g *generator) structPhase() string {
	s, name := g.newShape("", 1), g.fresh(strings.ToUpper(g.name)+"Slices")
	g.decls += "type " + name + " " + s.text + "\n\n"
	w := words{"from": g.parameter("s", name, s.argument()), "to": g.parameter("s", name, s.argument())}
	loop := g.items(func() (text string) {
		for _, v := range s.numbers {
			text += g.mix(w.fill("$from"+v.name), v.typ)
		}
		for _, v := range s.slices {
			text += w.fill(fmt.Sprintf("$to%[1]s[id] += $from%[1]s[id]*3 + %[2]s(len($from%[1]s))\n", v.name, v.typ.name))
		}
		return text
	})
	if g.chance(50) {
		return w.fill("for range id + 1 {\n") + loop + w.fill("$from, $to = $to, $from\n}\n")
	}
	return loop
}
