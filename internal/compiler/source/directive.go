package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
)

// Kernel is a function that is marked as one, or an instance of a generic one.
type Kernel struct {
	// Name is the function's, followed by those of any TypeArgs.
	Name     string
	Func     *types.Func
	TypeArgs []types.Type
	// Signature has the TypeArgs in the place of the function's type parameters.
	Signature *types.Signature

	Unchecked bool
	// FastMath allows approximate float32 instructions.
	FastMath bool
	// Separate gives it images of its own, so that it is built apart from the others.
	Separate bool
	// Registers bounds those of an item, unless it is 0.
	Registers int
	// Group is the only size that it runs with, or zeros.
	Group [3]int

	directive token.Pos
	// typeList is the text of the option types=, and written is an instance as Go writes it.
	typeList, written string
}

const (
	prefix = "//hoist:"
	// MaxGroupItems is the most that any device takes.
	MaxGroupItems = 1024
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
				if isUnroll(c) {
					errs = append(errs, p.checkUnroll(file, c))
				} else if strings.HasPrefix(c.Text, prefix) {
					errs = append(errs, p.readDirective(c, marked[group], seen))
				} else if marked[group] != nil && spaced.MatchString(c.Text) || spacedUnroll.MatchString(c.Text) {
					errs = append(errs, p.Errorf(c.Pos(), "a directive has no space after its slashes"))
				}
			}
		}
	}
	return errors.Join(append(errs, p.checkInstanceNames())...)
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
		if function == nil || function.Recv != nil {
			return p.Errorf(c.Pos(), "%s must stand directly above a function that is not a method", words[0])
		}
		obj, err := declared(function.Name)
		if err != nil {
			return err
		}
		return p.addKernels(c.Pos(), obj.(*types.Func), words[1:])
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
	return p.Errorf(c.Pos(), "unknown directive %s: there are %[2]skernel, %[2]sglobal and %[2]sunroll", words[0], prefix)
}

// addKernels adds those that a directive at pos makes of a function.
func (p *Program) addKernels(pos token.Pos, fn *types.Func, options []string) error {
	k := &Kernel{Name: fn.Name(), Func: fn, Signature: fn.Signature(), directive: pos}
	if err := p.readOptions(pos, k, options); err != nil {
		return err
	}
	kernels, err := p.instances(pos, k)
	p.Kernels = append(p.Kernels, kernels...)
	return err
}

func (p *Program) readOptions(pos token.Pos, k *Kernel, options []string) error {
	for _, option := range options {
		var err error
		switch name, text, _ := strings.Cut(option, "="); {
		case option == "unchecked":
			k.Unchecked = true
		case option == "fastmath":
			k.FastMath = true
		case option == "separate":
			k.Separate = true
		case name == "registers":
			k.Registers, err = parseRegisters(text)
		case name == "group":
			k.Group, err = parseGroup(text)
		case name == "types" && k.typeList != "":
			err = errors.New("is a second list of types: give one, with commas between its types")
		case name == "types" && (text == "" || strings.HasSuffix(text, ",")):
			err = errors.New("lacks a type: the list has commas between its types, and no spaces")
		case name == "types":
			k.typeList = text
		default:
			return p.Errorf(pos, "unknown option %q: there are unchecked, fastmath, separate, group=SIZE, registers=N and types=LIST", option)
		}
		if err != nil {
			return p.Errorf(pos, "%s %v", option, err)
		}
	}
	return nil
}

func parseRegisters(text string) (int, error) {
	// NVIDIA's assembler takes no other numbers.
	const fewest, most = 24, 255
	n, err := strconv.Atoi(text)
	if err != nil || n < fewest || n > most {
		return 0, fmt.Errorf("is not a number from %d to %d", fewest, most)
	}
	return n, nil
}

func parseGroup(text string) ([3]int, error) {
	group, items := [3]int{1, 1, 1}, 1
	for i, axis := range strings.Split(text, "x") {
		n, err := strconv.Atoi(axis)
		if err != nil || i > 2 || n < 1 || n > MaxGroupItems/items {
			return group, fmt.Errorf("is not a size such as 256 or 16x16, of 1 to %d items in at most 3 dimensions", MaxGroupItems)
		}
		group[i] = n
		items *= n
	}
	return group, nil
}
