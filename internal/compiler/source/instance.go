package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// instances returns the kernels that a directive at pos makes of k's function:
// k itself, or one for each entry of the option types=.
func (p *Program) instances(pos token.Pos, k *Kernel) ([]*Kernel, error) {
	params := k.Signature.TypeParams()
	switch {
	case params.Len() == 0 && k.typeList == "":
		return []*Kernel{k}, nil
	case params.Len() == 0:
		return nil, p.Errorf(pos, "types= is for a generic function, and %s has no type parameters", k.Name)
	case k.typeList == "":
		return nil, p.Errorf(pos, "%s is generic, so the directive must list its types, as in types=%s", k.Name, exampleList(params.Len()))
	}
	var all []*Kernel
	for _, entry := range splitList(k.typeList) {
		instance, err := p.instantiate(pos, k, entry)
		if err != nil {
			return nil, p.Errorf(pos, "types= of %s: %v", k.Name, err)
		}
		same := slices.IndexFunc(all, func(other *Kernel) bool { return slices.EqualFunc(other.TypeArgs, instance.TypeArgs, types.Identical) })
		if same >= 0 {
			return nil, p.Errorf(pos, "types= of %s lists a type twice: %s is the same as %s", k.Name, instance.written, all[same].written)
		}
		all = append(all, instance)
	}
	return all, nil
}

func exampleList(params int) string {
	if params == 1 {
		return "float32,int32"
	}
	entry := func(name string) string { return "(" + strings.Join(slices.Repeat([]string{name}, params), ",") + ")" }
	return entry("float32") + "," + entry("int32")
}

// splitList splits text at the commas that are in no brackets.
func splitList(text string) (entries []string) {
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ',' && depth == 0:
			entries = append(entries, text[start:i])
			start = i + 1
		}
	}
	return append(entries, text[start:])
}

// instantiate takes one entry of the list: a type, or several in parentheses.
func (p *Program) instantiate(pos token.Pos, generic *Kernel, entry string) (*Kernel, error) {
	if strings.HasPrefix(entry, "(") && strings.HasSuffix(entry, ")") {
		entry = entry[1 : len(entry)-1]
	}
	k := *generic
	k.written = fmt.Sprintf("%s[%s]", generic.Name, entry)
	for _, text := range splitList(entry) {
		t, name, err := p.typeArgument(pos, text)
		if err != nil {
			return nil, err
		}
		k.TypeArgs = append(k.TypeArgs, t)
		k.Name += name
	}
	if want := generic.Signature.TypeParams().Len(); len(k.TypeArgs) != want {
		return nil, fmt.Errorf("%s has %d type arguments, and needs %d, as in types=%s", k.written, len(k.TypeArgs), want, exampleList(want))
	}
	if !symbol.MatchString(k.Name) {
		return nil, fmt.Errorf("%s would be the kernel %s, whose name is not in ASCII: list an alias of the type", k.written, k.Name)
	}
	signature, err := types.Instantiate(nil, generic.Signature, k.TypeArgs, true)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), p.Root.PkgPath+".", ""))
	}
	k.Signature = signature.(*types.Signature)
	return &k, nil
}

// typeArgument returns the type that text means in the file at pos, and its part of a kernel's name.
func (p *Program) typeArgument(pos token.Pos, text string) (types.Type, string, error) {
	if text == "" {
		return nil, "", errors.New("a type is missing: the list has commas between its types, and no spaces")
	}
	// The positions of the expression must not be taken for those of the package's files.
	e, err := parser.ParseExprFrom(p.Root.Fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, "", fmt.Errorf("%s is not a type", text)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	err = types.CheckExpr(p.Root.Fset, p.Root.Types, pos, e, info)
	if found, ok := errors.AsType[types.Error](err); ok {
		return nil, "", fmt.Errorf("%s is not a type that this file can name: %s", text, found.Msg)
	}
	if err != nil || !info.Types[e].IsType() {
		return nil, "", fmt.Errorf("%s is not a type", text)
	}
	t := info.Types[e].Type
	if isGeneric(t) {
		return nil, "", fmt.Errorf("%s is generic, and needs type arguments of its own", text)
	}
	if constraint, ok := t.Underlying().(*types.Interface); ok && !constraint.IsMethodSet() {
		return nil, "", fmt.Errorf("%s is a constraint: list the types themselves", text)
	}
	return t, NameOf(e), nil
}

func isGeneric(t types.Type) bool {
	named, ok := t.(interface {
		TypeParams() *types.TypeParamList
		TypeArgs() *types.TypeList
	})
	return ok && named.TypeParams().Len() > named.TypeArgs().Len()
}

// NameOf joins the words and numbers of a type as it is written, each with a
// capital, and leaves out its packages: geometry.Pair[float32] gives PairFloat32.
func NameOf(e ast.Expr) (name string) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			name += NameOf(n.Sel)
			return false
		case *ast.Ident:
			first, size := utf8.DecodeRuneInString(n.Name)
			name += string(unicode.ToUpper(first)) + n.Name[size:]
		case *ast.BasicLit:
			name += n.Value
		}
		return true
	})
	return name
}

// checkInstanceNames refuses an instance whose name another kernel or a global has, since they share one image.
func (p *Program) checkInstanceNames() error {
	owners := map[string]string{}
	for _, v := range p.Globals {
		owners[v.Name()] = "a global"
	}
	for _, k := range p.Kernels {
		if k.TypeArgs == nil {
			owners[k.Name] = "another kernel"
		}
	}
	var errs []error
	for _, k := range p.Kernels {
		if k.TypeArgs == nil {
			continue
		}
		if owner, taken := owners[k.Name]; taken {
			errs = append(errs, p.Errorf(k.directive, "%s would be the kernel %s, and that is the name of %s: rename one, or list an alias of the type", k.written, k.Name, owner))
		}
		owners[k.Name] = k.written
	}
	return errors.Join(errs...)
}

// InKernel adds to a refusal which instance it is about, if k is one.
func (p *Program) InKernel(k *Kernel, err error) error {
	if err == nil || k.TypeArgs == nil {
		return err
	}
	return fmt.Errorf("%w\n\t%s: in %s", err, p.Root.Fset.Position(k.directive), k.written)
}
