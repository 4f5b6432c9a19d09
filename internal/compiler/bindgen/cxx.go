package bindgen

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// CXXName is what a mangled symbol stands for.
type CXXName struct {
	// Plain is as in "fx::bump", and Name as in "fx::bump<4>".
	Plain, Name string
	// Params is as in "(int*)". A variable has none.
	Params string
}

func (n CXXName) String() string { return n.Name + n.Params }

// Anonymous is the part of a name that stands for a namespace without one.
const Anonymous = "(anonymous namespace)::"

// longestMethod is the length beyond which a name is of no use to a person.
const longestMethod = 80

// addCXXMethods gives each mangled kernel and global a second method, named as
// in its source. It comes last, so that it changes no other name in the file.
func (f *file) addCXXMethods(demangled map[string]CXXName) {
	choices := map[string][]string{}
	add := func(symbol string) {
		if name, ok := demangled[symbol]; ok {
			choices[symbol] = methodChoices(symbol, name)
		}
	}
	for _, k := range f.Kernels {
		add(k.Name)
	}
	for _, g := range f.Globals {
		add(g.Name)
	}
	wanted := map[string]int{}
	for _, list := range choices {
		for _, method := range list {
			wanted[method]++
		}
	}
	// A name that two symbols want goes to neither. So one that is added to the
	// image can make a call fail to compile, but cannot take the call over.
	choose := func(symbol string) string {
		list := choices[symbol]
		for _, method := range list {
			if _, usersOwn := f.others[f.Type+"."+method]; wanted[method] == 1 && !f.members[method] && !usersOwn {
				return f.members.fresh(method)
			}
		}
		return f.members.fresh(list[len(list)-1])
	}
	for i, k := range f.Kernels {
		if choices[k.Name] != nil {
			f.Kernels[i].CXX = cxxMethod{choose(k.Name), demangled[k.Name].String()}
			f.aliasTypes(k.Method, f.Kernels[i].CXX.Method)
		}
	}
	for i, g := range f.Globals {
		if choices[g.Name] != nil {
			f.Globals[i].CXX = cxxMethod{choose(g.Name), demangled[g.Name].String()}
			f.aliasTypes(g.Method, f.Globals[i].CXX.Method)
		}
	}
}

// aliasTypes gives a second name to the structs that are named after a method.
func (f *file) aliasTypes(method, second string) {
	for _, d := range f.Types {
		if rest, ok := strings.CutPrefix(d.Name, f.Type+method); ok && structSuffix.MatchString(rest) {
			f.declare(second+rest, "is another name for "+d.Name+".", "= "+d.Name)
		}
	}
}

var structSuffix = regexp.MustCompile(`^(Arg\d+)?(F\d+)*$`)

// methodChoices returns the names for a symbol's method, best first. The last
// has a part of the symbol's hash, and so is its own.
func methodChoices(symbol string, name CXXName) []string {
	choices := []string{spell(name.Name), spell(name.String())}
	choices = slices.DeleteFunc(slices.Compact(choices), func(method string) bool { return len(method) > longestMethod })
	stem := spell(name.Plain)
	if len(choices) > 0 {
		stem = choices[0]
	}
	hash := sha256.Sum256([]byte(symbol))
	return append(choices, fmt.Sprintf("%.*s_%x", longestMethod, stem, hash[:3]))
}

var (
	marks = strings.NewReplacer(Anonymous, "", "*", " Ptr ", "&", " Ref ", "-", " Neg ")
	// integerSuffix matches as in "256ul", and betweenDigits the mark in "1, 23".
	integerSuffix = regexp.MustCompile(`\b(\d+)(?:ull|ul|u|ll|l)\b`)
	betweenDigits = regexp.MustCompile(`(\d)[^0-9A-Za-z]+(\d)`)
)

// spell turns C++ into an exported Go name, and keeps what tells instances of a template apart.
func spell(text string) string {
	text = integerSuffix.ReplaceAllString(marks.Replace(text), "$1")
	// Matches do not overlap, so "1, 2, 3" takes two passes.
	for range 2 {
		text = betweenDigits.ReplaceAllString(text, "${1}x$2")
	}
	return identifier(text)
}
