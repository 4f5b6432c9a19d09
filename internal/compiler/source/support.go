package source

import (
	"embed"
	"go/parser"
	"go/types"

	"golang.org/x/tools/go/packages"
)

// SupportPath stands for package support, which is in no user's program.
const SupportPath = "hoist.support"

//go:embed support/support.go support/group.go support/subgroup.go support/primitives.go
var supportFiles embed.FS

// loadSupport checks that package against the program's own package kernels.
func (p *Program) loadSupport() error {
	entries, err := supportFiles.ReadDir("support")
	if err != nil {
		return err
	}
	p.support = &packages.Package{PkgPath: SupportPath, Fset: p.Root.Fset}
	for _, entry := range entries {
		text, err := supportFiles.ReadFile("support/" + entry.Name())
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(p.Root.Fset, entry.Name(), text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		p.support.Syntax = append(p.support.Syntax, file)
	}
	typeCheck(p.support, p.packageAt)
	p.packages[p.support.Types] = p.support
	return nil
}

func (p *Program) packageAt(path string) *packages.Package {
	for _, pkg := range p.packages {
		if pkg.PkgPath == path {
			return pkg
		}
	}
	return nil
}

// Support returns a function of package support.
func (p *Program) Support(name string) *types.Func {
	return p.support.Types.Scope().Lookup(name).(*types.Func)
}

// IsSupport reports whether pkg is package support.
func (p *Program) IsSupport(pkg *packages.Package) bool { return pkg == p.support }
