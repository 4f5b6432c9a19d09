// Package source loads a Go package and all that it imports, and finds the
// declarations that the compiler needs.
package source

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Program is a package and its imports.
type Program struct {
	Root    *packages.Package
	Kernels []*Kernel
	Globals []*types.Var

	// Missing says which imports could not be loaded. That matters only to a kernel that uses one.
	Missing error

	packages map[*types.Package]*packages.Package
}

// Load loads the one package that pattern names, as seen from dir.
//
// Type errors count only in what is compiled, because the rest of the package
// may use bindings that are yet to be generated.
func Load(ctx context.Context, dir, pattern string) (*Program, error) {
	found, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Mode: packages.LoadAllSyntax}, pattern)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s names %d packages, and must name one", pattern, len(found))
	}
	p := &Program{Root: found[0], packages: map[*types.Package]*packages.Package{}}
	var errs []error
	packages.Visit(found, nil, func(pkg *packages.Package) {
		p.packages[pkg.Types] = pkg
		for _, e := range pkg.Errors {
			switch err := errors.New(strings.TrimPrefix(e.Error(), "-: ")); {
			case e.Kind == packages.ParseError, len(pkg.Syntax) == 0 && pkg == p.Root:
				errs = append(errs, err)
			case len(pkg.Syntax) == 0:
				p.Missing = errors.Join(p.Missing, err)
			}
		}
	})
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if sizes := p.Root.TypesSizes; sizes != nil && sizes.Sizeof(types.Typ[types.Int]) != 8 {
		return nil, errors.New("kernels have a 64-bit int, and this GOARCH has not: set GOARCH=amd64 for hoist gen")
	}
	return p, p.readDirectives()
}

// Errorf returns an error that starts with a file, line and column.
func (p *Program) Errorf(pos token.Pos, format string, args ...any) error {
	return fmt.Errorf("%s: %s", p.Root.Fset.Position(pos), fmt.Sprintf(format, args...))
}

// Line names a line of pkg in a way that is the same on every machine.
func (p *Program) Line(pkg *packages.Package, pos token.Pos) string {
	at := p.Root.Fset.Position(pos)
	file := filepath.Base(at.Filename)
	if pkg != p.Root {
		file = path.Join(pkg.PkgPath, file)
	}
	return fmt.Sprintf("%s:%d", file, at.Line)
}

// declaration returns the one around obj, and the first type error in it.
func (p *Program) declaration(obj types.Object) (*packages.Package, ast.Decl, error) {
	pkg := p.packages[obj.Pkg()]
	if pkg == nil {
		return nil, nil, nil
	}
	for _, file := range pkg.Syntax {
		i := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return within(obj.Pos(), d) })
		if i < 0 {
			continue
		}
		for _, e := range pkg.TypeErrors {
			if within(e.Pos, file.Decls[i]) {
				return nil, nil, p.Errorf(e.Pos, "%s", e.Msg)
			}
		}
		return pkg, file.Decls[i], nil
	}
	return pkg, nil, nil
}

func within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// Func returns the declaration of fn, which is nil if it has no body in Go.
func (p *Program) Func(fn *types.Func) (*packages.Package, *ast.FuncDecl, error) {
	pkg, decl, err := p.declaration(fn.Origin())
	if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil && f.Name.Pos() == fn.Pos() {
		return pkg, f, nil
	}
	return pkg, nil, err
}

// Initializer returns the expression that a package's variable starts with, or nil.
func (p *Program) Initializer(v *types.Var) (*packages.Package, ast.Expr, error) {
	pkg, decl, err := p.declaration(v)
	if group, ok := decl.(*ast.GenDecl); ok {
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			if i := slices.IndexFunc(spec.Names, func(n *ast.Ident) bool { return n.Pos() == v.Pos() }); i >= 0 && len(spec.Values) > 0 {
				return pkg, spec.Values[min(i, len(spec.Values)-1)], nil
			}
		}
	}
	return pkg, nil, err
}

// Changed returns a place where a package may change its variable v, which
// holds no pointers, or else [token.NoPos].
func (p *Program) Changed(v *types.Var) (pos token.Pos) {
	pkg := p.packages[v.Pkg()]
	for _, file := range pkg.Syntax {
		ast.PreorderStack(file, nil, func(n ast.Node, around []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && !pos.IsValid() && pkg.TypesInfo.Uses[id] == v && changes(pkg.TypesInfo, id, around) {
				pos = id.Pos()
			}
			return true
		})
	}
	return pos
}

// changes reports whether e is assigned to or has its address taken, in whole or in part.
func changes(info *types.Info, e ast.Expr, around []ast.Node) bool {
	outer := func(whole ast.Expr) bool { return changes(info, whole, around[:len(around)-1]) }
	switch n := around[len(around)-1].(type) {
	case *ast.ParenExpr:
		return outer(n)
	case *ast.IndexExpr:
		return n.X == e && outer(n)
	case *ast.SelectorExpr:
		if s := info.Selections[n]; s != nil && s.Kind() == types.MethodVal {
			_, byAddress := types.Unalias(s.Obj().(*types.Func).Signature().Recv().Type()).(*types.Pointer)
			return byAddress
		}
		return outer(n)
	case *ast.SliceExpr:
		return n.X == e
	case *ast.UnaryExpr:
		return n.Op == token.AND
	case *ast.IncDecStmt:
		return true
	case *ast.AssignStmt:
		return slices.Contains(n.Lhs, e)
	case *ast.RangeStmt:
		return n.X != e
	}
	return false
}
