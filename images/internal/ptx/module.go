// Package ptx reads the declarations of a PTX module, and as much of the code
// as tells how each kernel uses its parameters. It checks that the text is
// whole; NVIDIA's driver reports any other mistake in its build log.
package ptx

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxSize keeps sizes from overflowing.
const maxSize = min(1<<40, math.MaxInt32<<(strconv.IntSize-32))

// Err32Bit is the error for a module with 32-bit addresses.
var Err32Bit = errors.New("PTX with 32-bit addresses; compile it again with nvcc -m64 or clang --target=nvptx64")

// Module is what a PTX text declares.
type Module struct {
	Text            []byte // for the driver
	Version, Target string
	Float64         bool
	Variables       []Variable
	Functions       []*Function // each once, in order of first mention
}

// Variable is a variable or a parameter.
type Variable struct {
	Name        string
	Space       string // such as ".global"
	Type        string // of an element, such as ".u32"
	Size, Align int
	Aggregate   bool // an array or a vector
	External    bool
	// PointsTo is the space that a .ptr parameter names, or ".generic".
	PointsTo string
	// TargetAlign is the alignment of what it points to, or zero if none is given.
	TargetAlign int
	Use         Use // of a kernel's parameter
}

// Use is the set of ways in which a kernel uses a parameter's value.
type Use uint8

// The members of a [Use].
const (
	AsAddress Use = 1 << iota
	AsFloat
	AsInteger
	AsOther
)

// Function is a kernel or a device function.
type Function struct {
	Name                               string
	Kernel, Defined, Visible, External bool
	Params                             []Variable
	// GroupSize is from .reqntid, and MaxGroupSize from .maxntid.
	GroupSize, MaxGroupSize [3]int
	// Mentions lists the module's functions and variables that the body names.
	Mentions []string
	// CallsIndirectly reports a call through a pointer.
	CallsIndirectly bool
}

// Sniff reports whether normalized text starts as PTX must.
func Sniff(text []byte) bool {
	s := scanner{text: string(text)}
	s.next()
	return s.token == ".version" || s.token == ".target"
}

type parser struct {
	scanner
	module    Module
	wide      bool // addresses have 64 bits
	functions map[string]*Function
	variables map[string]int // index in module.Variables
	body      body
}

var versionPattern = regexp.MustCompile(`^[0-9]{1,2}\.[0-9]{1,2}$`)

// Parse reads text that has been through [Normalize].
func Parse(text []byte) (*Module, error) {
	p := &parser{scanner: scanner{text: string(text)}, functions: map[string]*Function{}, variables: map[string]int{}}
	if nul := bytes.IndexByte(text, 0); nul >= 0 {
		p.pos = nul
		p.fail("a NUL byte would end the text here")
	}
	p.next()
	p.header()
	for p.token != "" {
		p.declaration()
	}
	for _, f := range p.module.Functions {
		if !f.Defined && !f.External {
			p.fail("the function %.80s is declared but never defined", f.Name)
		}
	}
	switch {
	case p.err != nil:
		return nil, p.err
	case !p.wide && len(p.functions)+len(p.variables) > 0:
		return nil, Err32Bit
	}
	p.module.Text = toASCII(text)
	return &p.module, nil
}

func (p *parser) header() {
	p.expect(".version")
	if !versionPattern.MatchString(p.token) {
		p.unexpected("a version")
	}
	p.module.Version = strings.Clone(p.next())
	p.expect(".target")
	p.target()
	if p.module.Target == "" {
		p.fail(".target names no architecture")
	}
}

func (p *parser) target() {
	for more := true; more; more = p.accept(",") {
		name := strings.Replace(p.name(), "compute_", "sm_", 1)
		if strings.HasPrefix(name, "sm_") {
			p.module.Target = strings.Clone(name)
		}
	}
}

func (p *parser) declaration() {
	switch {
	case p.accept(".address_size"):
		p.wide = p.number() == 64
	case p.accept(".target"):
		p.target()
	case p.accept(".section"):
		p.next()
		p.expect("{")
		p.skipPast("}")
	case p.accept(".alias"):
		if f := p.functions[p.name()]; f != nil {
			p.expect(",")
			f.Defined, f.Mentions = true, append(f.Mentions, p.name())
		}
		p.skipPast(";")
	case p.accept(".pragma"):
		p.skipPast(";")
	case p.debugDirective(), p.accept(";"):
	default:
		p.symbol()
	}
}

// debugDirective reads a .file or .loc directive, which no semicolon ends.
func (p *parser) debugDirective() bool {
	if !p.accept(".file") && !p.accept(".loc") {
		return false
	}
	for {
		for p.token != "" && (isDigit(p.token[0]) || p.token[0] == '"' || p.token == "+") {
			p.next()
		}
		if !p.accept(",") {
			return true
		}
		if p.accept("function_name") {
			p.next()
		}
		p.accept("inlined_at")
	}
}

func (p *parser) skipPast(end string) {
	for p.token != "" && p.token != end {
		p.next()
	}
	p.expect(end)
}

func (p *parser) symbol() {
	var linkage string
	for p.token == ".visible" || p.token == ".extern" || p.token == ".weak" || p.token == ".common" {
		linkage = p.next()
	}
	switch p.token {
	case ".entry", ".func":
		p.function(linkage)
	case ".global", ".const", ".shared", ".local", ".tex":
		p.variableList(linkage == ".extern")
	default:
		p.unexpected("a declaration")
	}
}

func (p *parser) function(linkage string) {
	declared := Function{Kernel: p.next() == ".entry", External: linkage == ".extern"}
	declared.Visible = linkage != "" && !declared.External
	if p.accept(".attribute") {
		p.skipParentheses()
	}
	if !declared.Kernel && p.token == "(" {
		p.params() // the results
	}
	declared.Name = strings.Clone(p.name())
	if p.token == "(" {
		declared.Params = p.params()
	}
	p.tuning(&declared)

	f := p.functions[declared.Name]
	if f == nil {
		f = &declared
		p.functions[f.Name] = f
		p.module.Functions = append(p.module.Functions, f)
	}
	if p.accept(";") {
		return
	}
	if f.Defined {
		p.fail("%.80s is defined twice", f.Name)
	}
	*f = declared
	f.Defined = true
	p.readBody(f)
}

func (p *parser) params() (params []Variable) {
	p.expect("(")
	for more := p.token != ")"; more; more = p.accept(",") {
		params = append(params, p.declarator(p.qualifiers()))
	}
	p.expect(")")
	return params
}

// tuning reads the directives between a function's parameters and its body.
func (p *parser) tuning(f *Function) {
	for isDirective(p.token) {
		directive := p.next()
		if directive == ".pragma" {
			p.skipPast(";")
			continue
		}
		size := [3]int{1, 1, 1}
		for i, more := 0, p.token != "" && isDigit(p.token[0]); more; i, more = i+1, p.accept(",") {
			size[min(i, 2)] = p.number()
		}
		switch directive {
		case ".reqntid":
			f.GroupSize = size
		case ".maxntid":
			f.MaxGroupSize = size
		}
	}
}

func (p *parser) skipParentheses() {
	p.expect("(")
	for depth := 1; depth > 0 && p.token != ""; {
		switch p.next() {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
}
