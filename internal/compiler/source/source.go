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

	"golang.org/x/tools/go/ast/inspector"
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
	support  *packages.Package
	// portable has the paths of the packages that are without their assembly.
	portable []string
	// real is the program as it is built, if this is a portable form of it.
	real *Program
	// uses is filled for each package when it is first needed.
	uses map[*packages.Package]map[types.Object][]inspector.Cursor
	// hints is filled likewise.
	hints map[*packages.Package]map[ast.Stmt]*ast.Comment
}

// Load loads the one package that pattern names, as seen from dir.
//
// Type errors count only in what is compiled, because the rest of the package
// may use bindings that are yet to be generated.
func Load(ctx context.Context, dir, pattern string) (*Program, error) {
	found, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Mode: packages.LoadAllSyntax | packages.NeedModule}, pattern)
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
	if err := p.loadSupport(); err != nil {
		return nil, err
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

// IsInGenericFunc reports whether obj is declared inside a function that has type parameters.
func (p *Program) IsInGenericFunc(obj types.Object) bool {
	pkg, decl, _ := p.declaration(obj)
	around, ok := decl.(*ast.FuncDecl)
	if !ok {
		return false
	}
	fn, ok := pkg.TypesInfo.Defs[around.Name].(*types.Func)
	return ok && fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0
}

// PackageOf returns the package that declares obj.
func (p *Program) PackageOf(obj types.Object) *packages.Package { return p.packages[obj.Pkg()] }

// IsStandard reports whether pkg is of the standard library.
func (p *Program) IsStandard(pkg *packages.Package) bool {
	first, _, _ := strings.Cut(pkg.PkgPath, "/")
	return pkg.Module == nil && pkg != p.Root && !strings.Contains(first, ".")
}

// IsLibrary reports whether pkg is outside the module of the kernels.
func (p *Program) IsLibrary(pkg *packages.Package) bool {
	if pkg.Module == nil || p.Root.Module == nil {
		return pkg != p.Root
	}
	return pkg.Module.Path != p.Root.Module.Path
}
