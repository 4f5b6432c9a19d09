package bindgen

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/internal/buildtags"
)

// Marks says which of a package's files have kernels or globals.
type Marks struct {
	// Any is set if one that is built has.
	Any bool
	// Constraint is what the bindings need: the constraints of all those that are built.
	Constraint string
	// Mixed is set if those differ.
	Mixed bool
	// LeftOut has those that this build excludes.
	LeftOut []MarkedFile
}

// MarkedFile is a file with a kernel or a global, and its build constraint.
type MarkedFile struct{ Name, Constraint string }

// FindMarks is given the files that a build includes, and those that it excludes.
func FindMarks(built, excluded []string) (m Marks) {
	var all []constraint.Expr
	for _, name := range built {
		own, marked := constraintsIfMarked(name)
		if !marked {
			continue
		}
		m.Mixed = m.Mixed || m.Any && buildtags.Join(own) != m.Constraint
		all = append(all, own...)
		m.Any, m.Constraint = true, buildtags.Join(all)
	}
	for _, name := range excluded {
		own, marked := constraintsIfMarked(name)
		if text := buildtags.Join(own); marked && text != "ignore" {
			m.LeftOut = append(m.LeftOut, MarkedFile{name, text})
		}
	}
	return m
}

func constraintsIfMarked(name string) (all []constraint.Expr, marked bool) {
	if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
		return nil, false
	}
	// The compiler reports what is wrong with a file.
	file, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
	if file == nil {
		return nil, false
	}
	for _, group := range file.Comments {
		if slices.ContainsFunc(group.List, isMark) {
			return buildtags.Of(name, file), true
		}
	}
	return nil, false
}

// isMark passes over a loop's directive, which a helper's file may have too.
func isMark(c *ast.Comment) bool {
	return strings.HasPrefix(c.Text, "//hoist:") && strings.Fields(c.Text)[0] != "//hoist:unroll"
}
