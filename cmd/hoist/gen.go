package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/bindgen"
	"github.com/hoist-gpu/hoist/internal/compiler"
)

// generation is one run of hoist gen.
type generation struct {
	*cobra.Command
	emit, typeName, pkg string
	check               bool
	outputs             []*output
}

func genCommand() *cobra.Command {
	var g generation
	g.Command = &cobra.Command{
		Use:     "gen [--emit DIR] PACKAGE-OR-IMAGE...",
		Short:   "Compile a package's Go kernels, or take foreign images, and write typed bindings",
		Example: "  hoist gen .\n  hoist gen blur.spv blur.ptx",
		RunE:    func(_ *cobra.Command, args []string) error { return g.run(args) },
	}
	flags := g.Flags()
	flags.StringVar(&g.emit, "emit", "", "also leave a package's .spv and .ptx in this folder")
	flags.StringVar(&g.typeName, "type", "", "the name of the bindings' type, and of their files (default Kernels, or the first image's name)")
	flags.StringVar(&g.pkg, "package", "", "for images, the package of the current folder (default that of its Go files)")
	flags.BoolVar(&g.check, "check", false, "write nothing, and fail if a file is missing or stale")
	return g.Command
}

func (g *generation) run(args []string) (err error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	if info, missing := os.Stat(args[0]); len(args) > 1 || missing == nil && !info.IsDir() || missing != nil && looksLikeImage(args[0]) {
		err = g.fromImages(args)
	} else {
		err = g.fromPackage(args[0], missing == nil)
	}
	if err != nil {
		return err
	}
	var stale []*output
	var names []string
	for _, o := range g.outputs {
		old, err := os.ReadFile(o.name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && filepath.Ext(o.name) == ".go" && !bytes.HasPrefix(old, []byte(bindgen.Header)) {
			return fmt.Errorf("%s was not written by hoist gen: move it, or give the bindings another name with --type", o.name)
		}
		if !bytes.Equal(old, o.data) {
			stale, names = append(stale, o), append(names, o.name)
		}
	}
	if g.check && len(stale) > 0 {
		return fmt.Errorf("missing or stale, so run go generate: %s", strings.Join(names, ", "))
	}
	return writeOutputs(g.OutOrStdout(), stale...)
}

func looksLikeImage(name string) bool {
	return strings.Contains(".spv.ptx.cubin.fatbin.zebin.hoist.", cmp.Or(filepath.Ext(name), "none")+".")
}

func (g *generation) add(dir, name string, data []byte) error {
	o, err := newOutput(filepath.Join(dir, name))
	if err == nil {
		o.data, g.outputs = data, append(g.outputs, o)
	}
	return err
}

func (g *generation) fromPackage(pattern string, isFolder bool) error {
	if g.pkg != "" {
		return errors.New("--package is for images: a Go package's bindings belong to it")
	}
	dir := ""
	if isFolder {
		dir, pattern = pattern, "."
	}
	compiled, err := compiler.Compile(g.Context(), dir, pattern)
	if err != nil {
		return err
	}
	name := cmp.Or(g.typeName, "Kernels")
	text, err := bindgen.ForPackage(name, compiled)
	if err != nil {
		return err
	}
	source, image := bindgen.Files(name)
	if err := cmp.Or(g.add(compiled.Root.Dir, source, text), g.add(compiled.Root.Dir, image, compiled.Packed)); err != nil || g.emit == "" {
		return err
	}
	if !g.check {
		if err := os.MkdirAll(g.emit, 0o777); err != nil {
			return err
		}
	}
	stem := strings.ToLower(name)
	return cmp.Or(g.add(g.emit, stem+".spv", compiled.SPIRV), g.add(g.emit, stem+".ptx", compiled.PTX))
}

func (g *generation) fromImages(paths []string) error {
	if g.emit != "" {
		return errors.New("--emit is for a Go package, and these are images already")
	}
	leftOut := func(what string) { fmt.Fprintf(g.ErrOrStderr(), "hoist: left out %s\n", what) }
	var all []*images.Image
	for _, path := range paths {
		if filepath.Ext(path) == ".go" {
			return fmt.Errorf("%s is a Go file: name the folder of its package", path)
		}
		_, file, err := readImages(path)
		if err != nil {
			return err
		}
		for _, skipped := range file.Skipped {
			leftOut(skipped)
		}
		all = append(all, file.Images...)
	}
	packed, err := images.Pack(all...)
	if err != nil {
		return err
	}
	name := cmp.Or(g.typeName, bindgen.TypeFor(paths[0]))
	source, image := bindgen.Files(name)
	pkg, declared := readFolder(source)
	if pkg = cmp.Or(g.pkg, os.Getenv("GOPACKAGE"), pkg); pkg == "" {
		return errors.New("the current folder has no Go file to take the package's name from: give --package")
	}
	text, err := bindgen.ForImages(pkg, name, all, func(name string) bool { return declared[name] }, leftOut)
	if err != nil {
		return err
	}
	return cmp.Or(g.add(".", source, text), g.add(".", image, packed))
}

// readFolder returns the current folder's package, and what its files declare, but for own.
func readFolder(own string) (pkg string, declared map[string]bool) {
	declared = map[string]bool{}
	paths, _ := filepath.Glob("*.go") // fails only for a bad pattern
	for _, path := range paths {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if file == nil || strings.HasSuffix(path, "_test.go") {
			continue
		}
		if pkg = cmp.Or(pkg, file.Name.Name); path == own {
			continue
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				declared[n.Name.Name] = declared[n.Name.Name] || n.Recv == nil
			case *ast.TypeSpec:
				declared[n.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range n.Names {
					declared[name.Name] = true
				}
			default:
				return true
			}
			return false
		})
	}
	return pkg, declared
}
