package release

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"
)

// exportedLines describes all that a package exports, one fact a line, so that
// a compatible change only adds lines. The names of parameters are left out.
func exportedLines(pkg *types.Package) []string {
	l := &lister{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			l.add("const %s %s = %s", name, l.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			l.add("var %s %s", name, l.spell(object.Type()))
		case *types.Func:
			l.add("func %s%s%s", name, l.typeParams(object.Signature().TypeParams()), l.signature(object.Signature()))
		case *types.TypeName:
			l.declaredType(object)
		}
	}
	return l.lines
}

type lister struct {
	pkg   *types.Package
	lines []string
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, "package "+strings.TrimPrefix(l.pkg.Path(), hoist+"/")+": "+fmt.Sprintf(format, args...))
}

func (l *lister) declaredType(object *types.TypeName) {
	name, t := object.Name(), object.Type()
	head := name
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		head += l.typeParams(generic.TypeParams())
	}
	if object.IsAlias() {
		l.add("type %s = %s", head, l.spell(types.Unalias(t)))
	}
	ofValue, ofPointer := types.NewMethodSet(t), types.NewMethodSet(types.NewPointer(t))
	switch under := t.Underlying().(type) {
	case *types.Struct:
		l.add("type %s struct", head)
		// Of a type that is used through a pointer, users compare the pointers. A value needs one only to be decoded.
		decoders := 0
		if ofPointer.Lookup(nil, "UnmarshalBinary") != nil {
			decoders = 1
		}
		if types.Comparable(t) && ofPointer.Len() == ofValue.Len()+decoders {
			l.add("type %s is comparable", name)
		}
		l.fields(name, under, map[*types.Struct]bool{})
	case *types.Interface:
		l.add("type %s interface %s", head, methodsToImplement(under))
	default:
		l.add("type %s %s", head, l.spell(under))
	}

	for method := range ofValue.Methods() {
		l.method(name, method)
	}
	for method := range ofPointer.Methods() {
		if ofValue.Lookup(method.Obj().Pkg(), method.Obj().Name()) == nil {
			l.method("*"+name, method)
		}
	}
}

// methodsToImplement makes a new method a change, unless only Hoist can implement the interface.
func methodsToImplement(t *types.Interface) string {
	var names []string
	for method := range t.Methods() {
		if !method.Exported() {
			return "(sealed)"
		}
		names = append(names, method.Name())
	}
	return "{" + strings.Join(names, ", ") + "}"
}

func (l *lister) method(receiver string, method *types.Selection) {
	if f := method.Obj().(*types.Func); f.Exported() {
		l.add("method (%s) %s%s", receiver, f.Name(), l.signature(f.Signature()))
	}
}

// fields lists those that users can select, promoted ones among them.
func (l *lister) fields(owner string, t *types.Struct, seen map[*types.Struct]bool) {
	seen[t] = true
	for i := range t.NumFields() {
		field := t.Field(i)
		if field.Exported() {
			text := l.spell(field.Type())
			if field.Embedded() {
				text += " (embedded)"
			}
			if t.Tag(i) != "" {
				text += " `" + t.Tag(i) + "`"
			}
			l.add("field %s.%s %s", owner, field.Name(), text)
		}
		inner := field.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if inner, ok := inner.Underlying().(*types.Struct); ok && field.Embedded() && !seen[inner] {
			l.fields(owner, inner, seen)
		}
	}
}

func (l *lister) typeParams(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	var list []string
	for param := range params.TypeParams() {
		list = append(list, param.Obj().Name()+" "+l.spell(param.Constraint()))
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func (l *lister) signature(t *types.Signature) string {
	return strings.TrimPrefix(l.spell(t), "func")
}

var internalName = regexp.MustCompile(`\binternal\.\w+`)

// spell writes a type. One that users cannot name is "opaque".
func (l *lister) spell(t types.Type) string {
	return internalName.ReplaceAllString(types.TypeString(unnamed(t), func(p *types.Package) string {
		switch {
		case p == l.pkg:
			return ""
		case internal(p.Path()):
			return "internal"
		}
		return p.Name()
	}), "opaque")
}

// unnamed drops the names of a function's parameters and results.
func unnamed(t types.Type) types.Type {
	tuple := func(from *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range from.Variables() {
			list = append(list, types.NewParam(0, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(list...)
	}
	if f, ok := t.(*types.Signature); ok {
		return types.NewSignatureType(nil, nil, nil, tuple(f.Params()), tuple(f.Results()), f.Variadic())
	}
	return t
}
