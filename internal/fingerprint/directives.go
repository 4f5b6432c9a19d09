package fingerprint

import (
	"fmt"
	"go/ast"
	"go/parser"
	"strings"
)

// listedTypes returns the types that a generic kernel's directive names, which its code may not.
func (d *declaration) listedTypes() (lists []ast.Node) {
	for _, c := range d.comments {
		if !isDirective(c) {
			continue
		}
		for option := range strings.FieldsSeq(c.Text) {
			if list, ok := strings.CutPrefix(option, "types="); ok {
				lists = append(lists, parseTypes(list)...)
			}
		}
	}
	return lists
}

// parseTypes reads a list such as (A,B),(C,D) as the arguments of calls. It
// returns nothing for a list that is malformed, which the compiler reports.
func parseTypes(list string) []ast.Node {
	e, err := parser.ParseExpr(strings.ReplaceAll("_(_,"+list+")", ",(", ",_("))
	if err != nil {
		return nil
	}
	return []ast.Node{e}
}

// loopHints returns each directive that stands directly above one of d's loops, with the number of that loop.
func (d *declaration) loopHints() string {
	lineOf := func(n ast.Node) int { return d.file.positions.PositionFor(n.Pos(), false).Line }
	above := map[int]*ast.Comment{}
	for _, group := range d.file.Comments {
		for _, c := range group.List {
			if isDirective(c) && d.node.Pos() < c.Pos() && c.Pos() < d.node.End() {
				above[lineOf(c)+1] = c
			}
		}
	}
	if len(above) == 0 {
		return ""
	}
	var out strings.Builder
	loops := 0
	for n := range ast.Preorder(d.node) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			loops++
			if c := above[lineOf(n)]; c != nil {
				fmt.Fprintln(&out, "loop", loops, strings.Fields(c.Text))
			}
		}
	}
	return out.String()
}
