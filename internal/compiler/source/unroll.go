package source

import (
	"go/ast"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Unroll is a loop's hint: the number of steps to take at a time, or one of these two.
type Unroll int

const (
	// NoHint leaves the choice to the compiler.
	NoHint Unroll = 0
	// Whole asks that no loop be left.
	Whole Unroll = -1
)

const (
	unrollDirective = prefix + "unroll"
	// MaxUnroll bounds the steps that a hint puts in a row.
	MaxUnroll = 1024
)

var spacedUnroll = regexp.MustCompile(`^// +hoist:unroll( +\d+)?$`)

func isUnroll(c *ast.Comment) bool { return strings.Fields(c.Text)[0] == unrollDirective }

func (p *Program) parseUnroll(c *ast.Comment) (Unroll, error) {
	count := strings.TrimSpace(strings.TrimPrefix(c.Text, unrollDirective))
	if count == "" {
		return Whole, nil
	}
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 || n > MaxUnroll {
		return NoHint, p.Errorf(c.Pos(), "%s takes nothing, or a number from 1 to %d", unrollDirective, MaxUnroll)
	}
	return Unroll(n), nil
}

// hintedLoop returns the loop that a directive stands directly above, or nil.
func (p *Program) hintedLoop(file *ast.File, c *ast.Comment) ast.Stmt {
	lines := p.Root.Fset.File(c.Pos())
	lineOf := func(n ast.Node) int { return lines.PositionFor(n.Pos(), false).Line }
	for n := range ast.Preorder(file) {
		if _, ok := n.(ast.Stmt); ok && lineOf(n) == lineOf(c) {
			return nil // It ends a line of code.
		}
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if lineOf(n) == lineOf(c)+1 {
				return n.(ast.Stmt)
			}
		}
	}
	return nil
}

func (p *Program) checkUnroll(file *ast.File, c *ast.Comment) error {
	if p.hintedLoop(file, c) == nil {
		return p.Errorf(c.Pos(), "%s must stand directly above a for statement", unrollDirective)
	}
	_, err := p.parseUnroll(c)
	return err
}

// UnrollHint returns that of a loop in pkg.
func (p *Program) UnrollHint(pkg *packages.Package, loop ast.Stmt) (Unroll, error) {
	if p.hints == nil {
		p.hints = map[*packages.Package]map[ast.Stmt]*ast.Comment{}
	}
	if p.hints[pkg] == nil {
		p.hints[pkg] = p.findHints(pkg)
	}
	if c := p.hints[pkg][loop]; c != nil {
		return p.parseUnroll(c)
	}
	return NoHint, nil
}

func (p *Program) findHints(pkg *packages.Package) map[ast.Stmt]*ast.Comment {
	hints := map[ast.Stmt]*ast.Comment{}
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if isUnroll(c) {
					hints[p.hintedLoop(file, c)] = c
				}
			}
		}
	}
	return hints
}
