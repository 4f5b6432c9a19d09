package source

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
)

// Kernel is a function that is marked as one.
type Kernel struct {
	Func      *types.Func
	Unchecked bool
	// Group is the only size that it runs with, or zeros.
	Group [3]int
}

const (
	prefix = "//hoist:"
	// maxGroupItems is the most that any device takes.
	maxGroupItems = 1024
)

// symbol matches the names that both PTX and Go allow.
var symbol = regexp.MustCompile(`^([A-Za-z]\w*|_\w+)$`)

// reserved has those of them that NVIDIA's assembler rejects.
var reserved = map[string]bool{"WARP_SZ": true, "function_name": true, "inlined_at": true, "A7": true}

var spaced = regexp.MustCompile(`^// +hoist:(kernel|global)( |$)`)

func (p *Program) readDirectives() error {
	var errs []error
	for _, file := range p.Root.Syntax {
		marked := map[*ast.CommentGroup]ast.Node{}
		for _, decl := range file.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				marked[d.Doc] = d
			case *ast.GenDecl:
				marked[d.Doc] = d
				for _, spec := range d.Specs {
					if v, ok := spec.(*ast.ValueSpec); ok {
						marked[v.Doc] = &ast.GenDecl{Tok: d.Tok, Specs: []ast.Spec{v}}
					}
				}
			}
		}
		seen := map[token.Pos]bool{}
		for _, group := range file.Comments {
			for _, c := range group.List {
				if strings.HasPrefix(c.Text, prefix) {
					errs = append(errs, p.readDirective(c, marked[group], seen))
				} else if marked[group] != nil && spaced.MatchString(c.Text) {
					errs = append(errs, p.Errorf(c.Pos(), "a directive has no space after its slashes"))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// readDirective reads c, which stands before n if that is not nil.
func (p *Program) readDirective(c *ast.Comment, n ast.Node, seen map[token.Pos]bool) error {
	words := strings.Fields(c.Text)
	function, _ := n.(*ast.FuncDecl)
	variables, _ := n.(*ast.GenDecl)
	declared := func(name *ast.Ident) (types.Object, error) {
		obj := p.Root.TypesInfo.Defs[name]
		if obj == nil || !symbol.MatchString(name.Name) || name.Name == "init" || name.Name == "main" {
			return nil, p.Errorf(name.Pos(), "a kernel or a global needs a name of its own, in ASCII")
		}
		if reserved[name.Name] {
			return nil, p.Errorf(name.Pos(), "NVIDIA's assembler reserves the name %s", name.Name)
		}
		if seen[name.Pos()] {
			return nil, p.Errorf(c.Pos(), "%s is marked twice", name.Name)
		}
		seen[name.Pos()] = true
		return obj, nil
	}
	switch words[0] {
	case prefix + "kernel":
		if function == nil || function.Recv != nil || function.Type.TypeParams != nil {
			return p.Errorf(c.Pos(), "%s must stand directly above a function that is neither a method nor generic", words[0])
		}
		obj, err := declared(function.Name)
		if err != nil {
			return err
		}
		k := &Kernel{Func: obj.(*types.Func)}
		p.Kernels = append(p.Kernels, k)
		return p.readOptions(c.Pos(), k, words[1:])
	case prefix + "global":
		if variables == nil || variables.Tok != token.VAR || len(words) > 1 {
			return p.Errorf(c.Pos(), "%s takes no options, and must stand directly above a package's variable", words[0])
		}
		for _, spec := range variables.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				obj, err := declared(name)
				if err != nil {
					return err
				}
				p.Globals = append(p.Globals, obj.(*types.Var))
			}
		}
		return nil
	}
	return p.Errorf(c.Pos(), "unknown directive %s: there are %skernel and %sglobal", words[0], prefix, prefix)
}

func (p *Program) readOptions(pos token.Pos, k *Kernel, options []string) error {
	for _, option := range options {
		if option == "unchecked" {
			k.Unchecked = true
			continue
		}
		size, ok := strings.CutPrefix(option, "group=")
		if !ok {
			return p.Errorf(pos, "unknown option %q: there are unchecked and group=SIZE", option)
		}
		k.Group = [3]int{1, 1, 1}
		items := 1
		for i, axis := range strings.Split(size, "x") {
			n, err := strconv.Atoi(axis)
			if err != nil || i > 2 || n < 1 || n > maxGroupItems/items {
				return p.Errorf(pos, "%s is not a size such as 256 or 16x16, of 1 to %d items in at most 3 dimensions", option, maxGroupItems)
			}
			k.Group[i], items = n, items*n
		}
	}
	return nil
}
