package headertest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// comparison is the outcome of comparing a package with a header.
type comparison struct {
	version  int
	checked  int
	problems []string
	newer    []string // C names that the header is excused for lacking
}

// SYMBOL gives the name that a function's name expands to, and compiles only if
// that is declared.
const prologue = `#include <stddef.h>
#include <stdio.h>
#define QUOTE(name) #name
#define SYMBOL(name) (sizeof(&name) ? QUOTE(name) : "")
int main(void) {
`

var word = regexp.MustCompile(`\w+`)

// compare checks the Go package in dir, and leaves its files in work.
func (h Header) compare(cc []string, dir, header, work string) (*comparison, error) {
	s, err := readSource(dir, h.Fallbacks)
	if err != nil {
		return nil, err
	}
	cc = slices.Concat(cc, []string{"-std=c11", "-w", "-I", filepath.Dir(header)})
	// This drops the comments, and keeps the macros.
	text, err := run(cc, "-E", "-P", "-dD", "-x", "c", header)
	if err != nil {
		return nil, err
	}
	declared := map[string]bool{}
	for _, name := range word.FindAllString(text, -1) {
		declared[name] = true
	}

	var present, absent []fact
	for _, f := range s.facts {
		if declared[f.name] {
			present = append(present, f)
		} else {
			absent = append(absent, f)
		}
	}
	values, err := evaluate(cc, header, work, append(present, fact{expr: h.Version}))
	if err != nil {
		return nil, err
	}
	c := &comparison{checked: len(present), problems: s.problems}
	if c.version, err = strconv.Atoi(values[len(present)]); err != nil {
		return nil, err
	}
	for i, f := range present {
		if values[i] != f.want {
			c.problems = append(c.problems, fmt.Sprintf("%s is %s in Go, but %s is %s", f.subject, f.want, f.expr, values[i]))
		}
	}
	for _, f := range absent {
		if c.version < h.Complete && slices.Contains(h.Newer, f.name) && !f.required {
			c.newer = append(c.newer, f.name)
		} else {
			c.problems = append(c.problems, "the header lacks "+f.name)
		}
	}
	c.problems, c.newer = slices.Compact(c.problems), slices.Compact(c.newer)
	return c, nil
}

// evaluate returns the value that each fact's expression has in C.
func evaluate(cc []string, header, work string, facts []fact) ([]string, error) {
	program := []byte(prologue)
	for _, f := range facts {
		if f.text {
			program = fmt.Appendf(program, "puts(%s);\n", f.expr)
		} else {
			program = fmt.Appendf(program, "printf(\"%%lld\\n\", (long long)(%s));\n", f.expr)
		}
	}
	file, binary := filepath.Join(work, "facts.c"), filepath.Join(work, "facts.exe")
	if err := os.WriteFile(file, append(program, "}\n"...), 0o600); err != nil {
		return nil, err
	}
	if _, err := run(cc, "-include", header, "-o", binary, file); err != nil {
		return nil, err
	}
	output, err := run([]string{binary})
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.ReplaceAll(output, "\r", ""), "\n"), nil
}

func run(command []string, args ...string) (string, error) {
	var messages bytes.Buffer
	cmd := exec.Command(command[0], slices.Concat(command[1:], args)...)
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &messages)
	}
	return string(output), nil
}
