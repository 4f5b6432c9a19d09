package lower

import (
	"go/token"
	"go/types"
	"slices"
)

// instance is the type arguments of a generic function or method.
type instance struct {
	args map[*types.TypeParam]types.Type
}

type instanceKey struct {
	fn   *types.Func
	args types.Type
}

// instanceOf returns nil for a function that is not generic.
func (m *module) instanceOf(fn *types.Func, args []types.Type) *instance {
	signature := fn.Origin().Signature()
	params := signature.TypeParams()
	if signature.Recv() != nil {
		params = signature.RecvTypeParams()
	}
	if params.Len() == 0 {
		return nil
	}
	key := instanceKey{fn.Origin(), m.canonical(tupleOf(args))}
	if m.instances[key] == nil {
		m.instances[key] = &instance{args: map[*types.TypeParam]types.Type{}}
		for i := range params.Len() {
			m.instances[key].args[params.At(i)] = args[i]
		}
	}
	return m.instances[key]
}

func tupleOf(list []types.Type) *types.Tuple {
	var vars []*types.Var
	for _, t := range list {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
	}
	return types.NewTuple(vars...)
}

func (l *lowerer) typesOf(list *types.Tuple) (out []types.Type) {
	for v := range list.Variables() {
		out = append(out, l.resolve(v.Type()))
	}
	return out
}

// hasLocalOfGeneric reports whether t is made of a type that a generic function
// declares. Each instance has its own, which go/types does not tell apart.
func (l *lowerer) hasLocalOfGeneric(t types.Type) bool {
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if l.IsInGenericFunc(t.Obj()) {
			return true
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	case *types.Signature:
		parts = slices.Concat(l.typesOf(t.Params()), l.typesOf(t.Results()))
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	}
	return slices.ContainsFunc(parts, l.hasLocalOfGeneric)
}

// resolve puts the current function's type arguments into t.
func (l *lowerer) resolve(t types.Type) types.Type {
	if l.frame.instance == nil {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if arg := l.frame.instance.args[t]; arg != nil {
			return arg
		}
	case *types.Slice:
		return types.NewSlice(l.resolve(t.Elem()))
	case *types.Pointer:
		return types.NewPointer(l.resolve(t.Elem()))
	case *types.Array:
		return types.NewArray(l.resolve(t.Elem()), t.Len())
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for f := range t.Fields() {
			tags = append(tags, t.Tag(len(fields)))
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), l.resolve(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, tags)
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, tupleOf(l.typesOf(t.Params())), tupleOf(l.typesOf(t.Results())), t.Variadic())
	case *types.Tuple:
		return tupleOf(l.typesOf(t))
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(m.Pos(), m.Pkg(), m.Name(), l.resolve(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			instance, err := types.Instantiate(nil, t.Origin(), l.resolveAll(t.TypeArgs()), false)
			l.must(err)
			return instance
		}
	}
	return t
}

func (l *lowerer) resolveAll(list *types.TypeList) (out []types.Type) {
	for t := range list.Types() {
		out = append(out, l.resolve(t))
	}
	return out
}

// typeArgs returns those of a function that is no method.
func (c choice) typeArgs() (args []types.Type) {
	for param := range c.fn.Signature().TypeParams().TypeParams() {
		args = append(args, c.instance.args[param])
	}
	return args
}
