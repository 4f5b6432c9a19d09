package fingerprint

import (
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"path/filepath"
	"strings"
)

// directivesEntry is the name under which a fingerprint lists the kernels and globals.
const directivesEntry = "the directives"

// texts returns, by name, all that an image may depend on.
func (w *walk) texts() map[string]string {
	texts := map[string]string{directivesEntry: w.root.directives()}
	for _, d := range w.reached {
		name := d.names[0]
		if path := d.file.folder.path; path != "" {
			name = path + "." + name
		}
		texts[name] += d.text()
		if d.kind != token.VAR || d.marked() && d.file.folder == w.root {
			continue
		}
		if uses := w.changingUses(d); uses != "" {
			texts["the uses of "+name] += uses
		}
	}
	return texts
}

// directives lists them in order, even those that mark nothing, and then what they mark.
func (p *folder) directives() string {
	var out strings.Builder
	for _, f := range p.files {
		for _, group := range f.Comments {
			for _, c := range group.List {
				if isDirective(c) {
					fmt.Fprintln(&out, strings.Fields(c.Text))
				}
			}
		}
		for _, d := range f.declared {
			if d.marked() {
				fmt.Fprintln(&out, d.names)
			}
		}
	}
	return out.String()
}

func (d *declaration) text() string {
	var out strings.Builder
	fmt.Fprintln(&out, d.kind, d.file.constraint, d.imports)
	for _, c := range d.comments {
		if isDirective(c) || strings.HasPrefix(c.Text, "//go:") && !strings.HasPrefix(c.Text, "//go:generate") {
			fmt.Fprintln(&out, strings.Fields(c.Text))
		}
	}
	// A release of Hoist that only moves lines of math32 must not fail its users' tests.
	withLines := d.runs() && d.file.folder.path != math32
	out.WriteString(d.file.tokens(d.node, withLines))
	out.WriteString(d.loopHints())
	if d.repeated != nil {
		out.WriteString(d.file.tokens(d.repeated, false))
	}
	if d.kind == token.CONST && d.contains(isIota) {
		fmt.Fprintln(&out, d.iota)
	}
	return out.String()
}

// runs reports whether d has code, whose lines an image may hold.
func (d *declaration) runs() bool {
	return d.kind == token.FUNC || d.kind == token.VAR && d.contains(isCode)
}

func (d *declaration) contains(wanted func(ast.Node) bool) bool {
	for _, part := range d.parts() {
		for n := range ast.Preorder(part) {
			if wanted(n) {
				return true
			}
		}
	}
	return false
}

func isIota(n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	return ok && id.Name == "iota"
}

func isCode(n ast.Node) bool {
	switch n.(type) {
	case *ast.FuncLit, *ast.CallExpr:
		return true
	}
	return false
}

// tokens returns those of n, one a line, without comments, spacing or carriage returns.
func (f *file) tokens(n ast.Node, withLines bool) string {
	text := f.text[f.positions.Offset(n.Pos()):f.positions.Offset(n.End())]
	piece := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(piece, text, nil, 0)
	var out strings.Builder
	var last token.Position
	for {
		pos, kind, literal := s.Scan()
		switch {
		case kind == token.EOF:
			return out.String()
		case kind == token.SEMICOLON:
			literal = "" // It tells a written one from the end of a line.
		case withLines:
			at := f.positions.Position(n.Pos() + token.Pos(piece.Offset(pos)))
			if at.Line != last.Line || at.Filename != last.Filename {
				fmt.Fprintf(&out, "%s:%d\n", filepath.Base(at.Filename), at.Line)
			}
			last = at
		}
		fmt.Fprintf(&out, "%s %d %s\n", kind, len(literal), literal)
	}
}
