package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// native matches the packages that have no portable form, and math, whose portable Go is always there.
var native = regexp.MustCompile(`^(math|reflect|runtime(/.*)?|syscall|internal/(abi|cpu|runtime/.*)|(.*/)?golang.org/x/sys/.*)$`)

func assemblyOf(pkg *packages.Package) []string {
	return slices.DeleteFunc(slices.Clone(pkg.OtherFiles), func(name string) bool { return filepath.Ext(name) != ".s" })
}

// Portable returns the program in which those of the packages that have assembly
// are as on a processor that they have none for. It returns nil if that changes nothing.
func (p *Program) Portable(wanted []*packages.Package) *Program {
	r := &rebuilder{loaded: map[string]*packages.Package{}, files: map[*packages.Package][]*ast.File{}, built: map[*packages.Package]*packages.Package{}}
	for _, pkg := range p.packages {
		r.loaded[pkg.PkgPath] = pkg
	}
	next := &Program{Missing: p.Missing, real: cmp.Or(p.real, p), portable: slices.Clone(p.portable), packages: map[*types.Package]*packages.Package{}}
	for _, pkg := range wanted {
		if len(assemblyOf(pkg)) == 0 || native.MatchString(pkg.PkgPath) || slices.Contains(next.portable, pkg.PkgPath) {
			continue
		}
		if files := r.portableFiles(pkg); files != nil {
			next.portable = append(next.portable, pkg.PkgPath)
			r.files[pkg] = files
		}
	}
	if len(r.files) == 0 {
		return nil
	}
	for _, pkg := range p.packages {
		if pkg != p.support {
			built := r.build(pkg)
			next.packages[built.Types] = built
		}
	}
	next.Root = r.build(p.Root)
	if next.loadSupport() != nil || next.readDirectives() != nil {
		return nil
	}
	return next
}

// PortablePackages returns the paths of those outside the standard library that are without their assembly.
func (p *Program) PortablePackages() (paths []string) {
	for _, pkg := range p.packages {
		if slices.Contains(p.portable, pkg.PkgPath) && !p.IsStandard(pkg) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	slices.Sort(paths)
	return paths
}

// changedForReal is Changed in the files that a portable form leaves out. A bool
// or a function that they set is taken to choose the assembly, and anything else to be data.
func (p *Program) changedForReal(v *types.Var) token.Pos {
	_, isFunc := v.Type().Underlying().(*types.Signature)
	if p.real == nil || p.IsStandard(p.PackageOf(v)) || isFunc || v.Type() == types.Typ[types.Bool] {
		return token.NoPos
	}
	for pkg := range p.real.packages {
		if same, ok := pkg.Scope().Lookup(v.Name()).(*types.Var); ok && same.Pos() == v.Pos() {
			return p.real.Changed(same)
		}
	}
	return token.NoPos
}

// rebuilder checks anew the packages that have other files, and all that import them.
type rebuilder struct {
	loaded map[string]*packages.Package
	files  map[*packages.Package][]*ast.File
	built  map[*packages.Package]*packages.Package
}

// portableFiles returns nil unless pkg has a portable form that differs and is complete.
func (r *rebuilder) portableFiles(pkg *packages.Package) []*ast.File {
	// Only the files for which the two differ are exchanged, so the user's own tags still count.
	usual, portable := build.Default, build.Default
	portable.GOARCH, portable.BuildTags = "portable", []string{"purego", "noasm", "math_big_pure_go"}
	onlyIn := func(in, out build.Context, path string) bool {
		dir, name := filepath.Split(path)
		included, _ := in.MatchFile(dir, name) // A file that cannot be read is in neither.
		alsoIncluded, _ := out.MatchFile(dir, name)
		return included && !alsoIncluded
	}
	variant := *pkg
	variant.Syntax = slices.DeleteFunc(slices.Clone(pkg.Syntax), func(file *ast.File) bool {
		return onlyIn(usual, portable, pkg.Fset.File(file.Pos()).Name()) && !hasDirective(file)
	})
	for _, path := range pkg.IgnoredFiles {
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || !onlyIn(portable, usual, path) {
			continue
		}
		file, err := parser.ParseFile(pkg.Fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		variant.Syntax = append(variant.Syntax, file)
	}
	typeCheck(&variant, func(path string) *packages.Package { return r.imported(pkg, path) })
	if slices.Equal(variant.Syntax, pkg.Syntax) || len(variant.TypeErrors) > len(pkg.TypeErrors) {
		return nil
	}
	return variant.Syntax
}

func hasDirective(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, prefix) && !isUnroll(c) })
	})
}

// imported also finds what only the portable files of pkg import, if the program has it.
func (r *rebuilder) imported(pkg *packages.Package, path string) *packages.Package {
	if known := pkg.Imports[path]; known != nil {
		path = known.PkgPath
	}
	return r.loaded[path]
}

func (r *rebuilder) build(pkg *packages.Package) *packages.Package {
	if pkg == nil || r.built[pkg] != nil {
		return r.built[pkg]
	}
	r.built[pkg] = pkg
	// Nearly every package imports this one, and its types come from none that can change.
	if pkg.PkgPath == "runtime" {
		return pkg
	}
	rebuilt, changed := *pkg, r.files[pkg] != nil
	if changed {
		rebuilt.Syntax = r.files[pkg]
	}
	for _, imported := range pkg.Types.Imports() {
		if old := r.loaded[imported.Path()]; r.build(old) != old {
			changed = true
		}
	}
	if changed {
		typeCheck(&rebuilt, func(path string) *packages.Package { return r.build(r.imported(pkg, path)) })
		r.built[pkg] = &rebuilt
	}
	return r.built[pkg]
}

type importer func(path string) *packages.Package

func (find importer) Import(path string) (*types.Package, error) {
	if pkg := find(path); pkg != nil {
		return pkg.Types, nil
	}
	return nil, fmt.Errorf("no package of the program imports %s", path)
}

// typeCheck sets the types of pkg from its syntax.
func typeCheck(pkg *packages.Package, imports importer) {
	pkg.TypeErrors = nil
	pkg.TypesInfo = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	config := types.Config{Importer: imports, Sizes: pkg.TypesSizes, Error: func(err error) {
		if found, ok := errors.AsType[types.Error](err); ok {
			pkg.TypeErrors = append(pkg.TypeErrors, found)
		}
	}}
	pkg.Types, _ = config.Check(pkg.PkgPath, pkg.Fset, pkg.Syntax, pkg.TypesInfo) // The errors have been kept.
}
