package bindgen

import (
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

// goTypes writes the types of a package's kernels into its bindings.
type goTypes struct {
	file *file
	root *types.Package
	// structs has the name of the struct that was declared for each type that holds slices.
	structs typeutil.Map
}

// show returns t as it is written in the file.
func (g *goTypes) show(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == g.root {
			return ""
		}
		return g.file.use(p.Path(), p.Name())
	})
}

// argument returns the type that a launch takes for a parameter or a field.
// A struct that has no name of its own gets its name from place.
func (g *goTypes) argument(t types.Type, place string) string {
	slice, isSlice := t.Underlying().(*types.Slice)
	switch {
	case source.IsLocalSlice(t):
		return g.file.local(g.plain(slice.Elem()))
	case isSlice:
		return g.file.buffer(g.plain(slice.Elem()))
	case source.HoldsSlices(t):
		return g.declareStruct(t, place)
	}
	return g.plain(t)
}

// declareStruct returns the name of a struct with the fields of t, and buffers in the place of its slices.
func (g *goTypes) declareStruct(t types.Type, place string) string {
	if name, ok := g.structs.At(t).(string); ok {
		return name
	}
	stem, original := place, "a struct"
	if named, ok := types.Unalias(t).(*types.Named); ok {
		original = types.TypeString(named, g.packageName)
		stem = named.Obj().Name()
		if e, err := parser.ParseExpr(original); err == nil {
			stem = source.NameOf(e)
		}
	}
	name := g.file.typeName(stem)
	g.structs.Set(t, name)
	at := len(g.file.Types)
	g.file.Types = append(g.file.Types, declared{Name: name, Doc: fmt.Sprintf("is the argument for %s, with buffers in the place of its slices.", original)})

	fields := source.Fields(t.Underlying().(*types.Struct))
	var lines []string
	for i, field := range exportedNames(fields) {
		lines = append(lines, field+" "+g.argument(fields[i].Type(), stem+field))
	}
	g.file.Types[at].Type = "struct {\n" + strings.Join(lines, "\n") + "\n}"
	return name
}

func (g *goTypes) packageName(p *types.Package) string {
	if p == g.root {
		return ""
	}
	return p.Name()
}

// typeName returns a name for a new type, which starts with that of the bindings.
func (f *file) typeName(stem string) string {
	name := f.Type + stem
	for i := 2; f.taken(name) || slices.ContainsFunc(f.Types, func(d declared) bool { return d.Name == name }); i++ {
		name = fmt.Sprint(f.Type, stem, i)
	}
	return name
}

// exportedNames returns a name for each field that any package can set. One that is exported or blank keeps its own.
func exportedNames(fields []*types.Var) (all []string) {
	taken := names{}
	for _, f := range fields {
		taken[f.Name()] = true
	}
	for _, f := range fields {
		name := f.Name()
		if !token.IsExported(name) && name != "_" {
			name = taken.fresh(identifier(name))
		}
		all = append(all, name)
	}
	return all
}

// plain returns a plain type, or one with the same layout if the file cannot name it.
func (g *goTypes) plain(t types.Type) string {
	if g.canName(t) {
		return g.show(t)
	}
	if alias, ok := t.(*types.Alias); ok {
		return g.plain(alias.Rhs())
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return fmt.Sprintf("[%d]%s", u.Len(), g.plain(u.Elem()))
	case *types.Struct:
		fields := slices.Collect(u.Fields())
		var texts []string
		for i, name := range exportedNames(fields) {
			texts = append(texts, name+" "+g.plain(fields[i].Type()))
		}
		return "struct{" + strings.Join(texts, "; ") + "}"
	}
	return g.show(t.Underlying())
}

// canName reports whether t is written without a name that is private to another package.
func (g *goTypes) canName(t types.Type) bool {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		hidden := slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), func(arg types.Type) bool { return !g.canName(arg) })
		return !hidden && g.sees(t.Obj()) && g.canImport(t.Obj().Pkg())
	case interface{ Elem() types.Type }:
		return g.canName(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !g.sees(f) || !g.canName(f.Type()) })
	}
	return true
}

func (g *goTypes) sees(obj types.Object) bool {
	return obj.Exported() || obj.Pkg() == nil || obj.Pkg() == g.root
}

// canImport applies Go's rule for internal packages. A predeclared type has a nil package.
func (g *goTypes) canImport(p *types.Package) bool {
	if p == nil {
		return true
	}
	path := "/" + p.Path() + "/"
	at := strings.LastIndex(path, "/internal/")
	return at < 0 || p == g.root || at > 0 && strings.HasPrefix("/"+g.root.Path()+"/", path[:at+1])
}
