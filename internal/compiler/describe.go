package compiler

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// describe adds what lets a load notice another image or a changed type, and returns the manifest's text.
func describe(m manifest.Manifest, p *source.Program, packed []byte) string {
	m.Image = manifest.Digest(packed)
	for _, k := range p.Kernels {
		described, params := m.Kernels[k.Name], k.Signature.Params()
		for i := 1; i < params.Len(); i++ {
			described.Types = append(described.Types, spell(params.At(i).Type()))
		}
		m.Kernels[k.Name] = described
	}
	m.Globals = map[string]string{}
	for _, v := range p.Globals {
		m.Globals[v.Name()] = spell(v.Type())
	}
	return m.Encode()
}

// spell writes the type of a parameter or a global as layout.Spell does at run time.
func spell(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "sync/atomic" {
		return "atomic." + named.Obj().Name()
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return fmt.Sprintf("[%d]%s", u.Len(), spell(u.Elem()))
	case *types.Slice:
		if source.IsReadOnly(t) {
			return "readonly []" + spell(u.Elem())
		}
		return "[]" + spell(u.Elem())
	case *types.Struct:
		var fields []string
		for f := range u.Fields() {
			fields = append(fields, f.Name()+" "+spellField(f))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Basic:
		return types.Typ[u.Kind()].Name() // This turns byte and rune into what they stand for.
	}
	return t.String()
}

// spellField gives no type for a field that is not passed and refers to Go memory, such as _ [0]func().
func spellField(f *types.Var) string {
	if (f.Name() == "_" || source.IsEmpty(f.Type())) && !isPlain(f.Type()) {
		return "unused"
	}
	return spell(f.Type())
}

func isPlain(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsBoolean|types.IsNumeric) != 0
	case *types.Array:
		return isPlain(u.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !isPlain(f.Type()) })
	}
	return false
}
