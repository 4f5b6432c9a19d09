package headertest

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// fact is something that the Go source claims about the header.
type fact struct {
	subject string // in Go's terms
	name    string // the C name without which expr does not compile
	expr    string // a C expression
	text    bool   // expr is a string rather than a number
	want    string
	// required means that no header may lack name: the library would not load.
	required bool
}

// source gathers the facts of a package, and the declarations that state none.
type source struct {
	fset      *token.FileSet
	pkg       *types.Package
	fallbacks []string
	// comments holds each comment's text under the line where it starts.
	comments map[line]string

	facts    []fact
	problems []string
}

type line struct {
	file   string
	number int
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	typeDoc    = regexp.MustCompile(`^\w+ is (\w+)[.,]`)
	versioned  = regexp.MustCompile(`_v\d+$`)
	sizes      = types.SizesFor("gc", runtime.GOARCH)
)

func readSource(dir string, fallbacks []string) (*source, error) {
	listed, err := build.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	s := &source{fset: token.NewFileSet(), fallbacks: fallbacks, comments: map[line]string{}}
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(s.fset, filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, comment := range file.Comments {
			s.comments[s.lineOf(comment.Pos())] = strings.TrimSpace(comment.Text())
		}
		files = append(files, file)
	}
	// Layouts and constants need no imports, so the errors about those do not matter.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	s.pkg, _ = config.Check(listed.Name, s.fset, files, nil)

	for _, file := range files {
		ast.Inspect(file, s.visit)
	}
	return s, nil
}

func (s *source) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return false
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			s.addSpec(node, spec)
		}
	case *ast.CompositeLit:
		if m, ok := node.Type.(*ast.MapType); ok && types.ExprString(m.Key) == "Result" {
			for _, entry := range node.Elts {
				s.addResult(entry.(*ast.KeyValueExpr))
			}
		}
	}
	return true
}

func (s *source) addSpec(decl *ast.GenDecl, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			if c, ok := s.pkg.Scope().Lookup(name.Name).(*types.Const); ok {
				s.addConstant(c.Name(), s.beside(c.Pos()), c.Val())
			}
		}
	case *ast.TypeSpec:
		switch t := s.pkg.Scope().Lookup(spec.Name.Name).Type(); spec.Name.Name {
		case "Caller": // exists only in Go
		case "Procs":
			s.addProcs(t.Underlying().(*types.Struct))
		default:
			s.addType(spec.Name.Name, spec.Doc.Text()+decl.Doc.Text(), t)
		}
	}
}

func (s *source) lineOf(pos token.Pos) line {
	position := s.fset.Position(pos)
	return line{position.Filename, position.Line}
}

func (s *source) beside(pos token.Pos) string { return s.comments[s.lineOf(pos)] }

// named reports whether name can be a C name, and notes a problem if not.
func (s *source) named(subject, name string) bool {
	ok := identifier.MatchString(name)
	if !ok {
		s.problems = append(s.problems, subject+" does not give its C name")
	}
	return ok
}

func (s *source) addConstant(subject, name string, value constant.Value) {
	if !s.named(subject, name) {
		return
	}
	f := fact{subject: subject, name: name, expr: name, want: value.ExactString()}
	if value.Kind() == constant.String {
		f.text, f.want = true, constant.StringVal(value)
	}
	s.facts = append(s.facts, f)
}

func (s *source) addResult(entry *ast.KeyValueExpr) {
	key, name := types.ExprString(entry.Key), s.beside(entry.Pos())
	if value, ok := entry.Value.(*ast.CompositeLit); ok && len(value.Elts) > 0 {
		name, _ = strconv.Unquote(types.ExprString(value.Elts[0]))
	}
	code, err := types.Eval(s.fset, s.pkg, token.NoPos, key)
	if err != nil || code.Value == nil {
		s.problems = append(s.problems, "result "+key+" is not a constant")
		return
	}
	s.addConstant("result "+key, name, code.Value)
}

func (s *source) addNumber(subject, name, expr string, want int64) {
	s.facts = append(s.facts, fact{subject: subject, name: name, expr: expr, want: strconv.FormatInt(want, 10)})
}

func (s *source) addType(subject, doc string, t types.Type) {
	name := ""
	if match := typeDoc.FindStringSubmatch(doc); match != nil {
		name = match[1]
	}
	if !s.named(subject, name) {
		return
	}
	s.addNumber("the size of "+subject, name, "sizeof("+name+")", sizes.Sizeof(t))
	s.addNumber("the alignment of "+subject, name, "_Alignof("+name+")", sizes.Alignof(t))
	if fields, ok := t.Underlying().(*types.Struct); ok {
		s.addFields(subject, name, fields, 0)
	}
}

// addFields takes the fields of an embedded struct for the outer one's own.
func (s *source) addFields(owner, name string, t *types.Struct, start int64) {
	fields := slices.Collect(t.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		field := fields[i]
		subject, member := owner+"."+field.Name(), s.beside(field.Pos())
		if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			s.addFields(owner, name, inner, start+offset)
		} else if s.named(subject, member) {
			s.addNumber("the offset of "+subject, name, fmt.Sprintf("offsetof(%s, %s)", name, member), start+offset)
			s.addNumber("the size of "+subject, name, fmt.Sprintf("sizeof(((%s *)0)->%s)", name, member), sizes.Sizeof(field.Type()))
		}
	}
}

func (s *source) addProcs(t *types.Struct) {
	var procs []fact
	for i := range t.NumFields() {
		subject := "Procs." + t.Field(i).Name()
		name, optional := strings.CutSuffix(reflect.StructTag(t.Tag(i)).Get("c"), ",optional")
		if s.named(subject, name) {
			expr := "SYMBOL(" + versioned.ReplaceAllString(name, "") + ")"
			procs = append(procs, fact{subject: subject, name: name, expr: expr, text: true, want: name, required: !optional})
		}
	}
	for _, proc := range procs {
		switch {
		case !slices.Contains(s.fallbacks, proc.name):
			s.facts = append(s.facts, proc)
		case proc.required:
			s.problems = append(s.problems, proc.subject+" is a fallback, but is not optional")
		case !slices.ContainsFunc(procs, func(p fact) bool { return p.expr == proc.expr && p.name != proc.name }):
			s.problems = append(s.problems, proc.subject+" is a fallback, but no newer version is bound")
		}
	}
}
