package release

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const contexts = "internal/test/release/testdata/snippets/"

// A snippet is declarations, statements or both. It sees, nearest first, the
// declarations of its page's earlier snippets, those in the context file that
// is named after its page, those in common.go, and the kernel and the generated
// bindings of examples/saxpy. It has the imports of both context files.
func TestTheManualsGoCompiles(t *testing.T) {
	pages := manual(t)
	c := checker{packages: map[string]*types.Package{}}
	wanted := append(publicPackages(t), "embed")
	for _, p := range pages {
		for _, text := range slices.Concat(contextOf(t, p), declarationsOf(p)) {
			wanted = append(wanted, importsOf(text)...)
		}
	}
	for _, p := range loadTypes(t, wanted...) {
		c.packages[p.PkgPath] = p.Types
	}

	count := 0
	for _, p := range pages {
		context := contextOf(t, p)
		var imports []string
		for _, text := range context {
			imports = append(imports, importsOf(text)...)
		}
		// A fault in the context would leave names without types, and their uses unchecked.
		for i := range context {
			require.Empty(t, c.check(context[i:]))
		}
		for _, snippet := range p.snippets {
			count++
			declarations, statements := split(p.name, snippet)
			head := header(imports, declarations) + declarations
			problems := c.checkFragment(head, statements, context)
			for _, problem := range problems {
				t.Error(problem)
			}
			if len(problems) == 0 {
				context = slices.Insert(context, 0, head)
			}
		}
	}
	require.NotZero(t, count)
	if t.Failed() {
		t.Logf("a name that a page takes for granted is declared in %sPAGE.go", contexts)
	}
}

// contextOf returns the files that a page's snippets see, nearest first.
func contextOf(t *testing.T, p page) (texts []string) {
	names := []string{contexts + "common.go", "examples/saxpy/kernels_gen.go", "examples/saxpy/kernel.go"}
	own := contexts + strings.TrimSuffix(path.Base(p.name), ".md") + ".go"
	if _, err := os.Stat(filepath.Join(root, own)); err == nil {
		names = slices.Insert(names, 0, own)
	}
	for _, name := range names {
		texts = append(texts, "//line "+name+":1\n"+read(t, name))
	}
	return texts
}

func declarationsOf(p page) (texts []string) {
	for _, snippet := range p.snippets {
		declarations, _ := split(p.name, snippet)
		texts = append(texts, "package main\n"+declarations)
	}
	return texts
}

// importsOf lists what a file imports. Its syntax errors are reported when it is checked.
func importsOf(text string) (paths []string) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
	for _, spec := range file.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil && spec.Name == nil {
			paths = append(paths, imported)
		}
	}
	return paths
}

// header starts a file with those of the imports that the declarations lack.
func header(imports []string, declarations string) string {
	text, taken := "package main\n", importsOf("package main\n"+declarations)
	for _, imported := range imports {
		if !slices.ContainsFunc(taken, func(p string) bool { return path.Base(p) == path.Base(imported) }) {
			text, taken = text+fmt.Sprintf("import %q\n", imported), append(taken, imported)
		}
	}
	return text
}

var (
	declarationStart = regexp.MustCompile(`^(import|type|const|func) `)
	statementStart   = regexp.MustCompile(`^[^\s)}/]`)
)

// split sorts a snippet's lines, which are laid out as by gofmt, into those for
// the top of a file and those for a function. Each keeps its place in the page.
func split(name string, snippet []line) (declarations, statements string) {
	into := &declarations
	for _, l := range snippet {
		switch {
		case strings.HasPrefix(l.text, "package "):
			continue
		case declarationStart.MatchString(l.text):
			into = &declarations
		case strings.HasPrefix(l.text, "var ") && statements == "":
		case statementStart.MatchString(l.text):
			into = &statements
		}
		*into += fmt.Sprintf("//line %s:%d\n%s\n", name, l.number, l.text)
	}
	return declarations, statements
}

type checker struct{ packages map[string]*types.Package }

func (c checker) Import(path string) (*types.Package, error) {
	if p := c.packages[path]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%s was not loaded", path)
}

// checkFragment accepts statements that suit a function with any of the usual results.
func (c checker) checkFragment(head, statements string, context []string) (problems []error) {
	for _, results := range []string{"", "(any, error)", "error"} {
		text := fmt.Sprintf("%sfunc _() %s {\n%spanic(0)\n}\n", head, results, statements)
		if problems = c.check(append([]string{text}, context...)); len(problems) == 0 {
			break
		}
	}
	return problems
}

// check type-checks files as one package, in which a name hides the same in later files.
func (c checker) check(texts []string) (problems []error) {
	set, declared := token.NewFileSet(), map[string]bool{}
	var files []*ast.File
	for _, text := range texts {
		file, err := parser.ParseFile(set, "", text, parser.SkipObjectResolution)
		if err != nil {
			return []error{err}
		}
		names := declaredNames(file)
		for ident, name := range names {
			if declared[name] {
				ident.Name = "_"
			}
		}
		for _, name := range names {
			declared[name] = true
		}
		files = append(files, file)
	}
	config := types.Config{Importer: c, Error: func(err error) {
		// What is hidden may no longer suit its users, so only the first file's faults count.
		e, _ := errors.AsType[types.Error](err)
		if set.File(e.Pos) == set.File(files[0].Pos()) && !(e.Soft && strings.Contains(e.Msg, "and not used")) {
			problems = append(problems, err)
		}
	}}
	_, _ = config.Check("main", set, files, nil)
	return problems
}

// declaredNames maps each name at the top of a file to its spelling, a method's with its receiver.
func declaredNames(file *ast.File) map[*ast.Ident]string {
	names := map[*ast.Ident]string{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			names[node.Name] = node.Name.Name
			if node.Recv.NumFields() > 0 {
				names[node.Name] += " of " + types.ExprString(node.Recv.List[0].Type)
			}
		case *ast.TypeSpec:
			names[node.Name] = node.Name.Name
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names[name] = name.Name
			}
		}
		return false
	})
	return names
}
