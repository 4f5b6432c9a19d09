package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"
	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/internal/compiler/bindgen"
)

// These are the limits for one symbol. A real one takes less than a millisecond.
const (
	longestSymbol = 16 << 10
	demangleTime  = time.Second
)

// cxxNames returns what the mangled ones among some symbols stand for.
//
// The demangler's options bound only what it prints, and a crafted symbol of 300
// bytes takes it hours to parse. After such a symbol cxxNames returns no names at
// all, since some of them could make an ambiguous name look unique. The goroutine
// that it leaves behind ends with the command.
func cxxNames(c *cobra.Command, symbols []string) map[string]bindgen.CXXName {
	names := map[string]bindgen.CXXName{}
	for _, symbol := range slices.Compact(slices.Sorted(slices.Values(symbols))) {
		if !strings.HasPrefix(symbol, "_Z") || len(symbol) > longestSymbol {
			continue
		}
		answer := make(chan bindgen.CXXName, 1)
		go func() { answer <- cxxName(symbol) }()
		select {
		case name := <-answer:
			if name.Name != "" {
				names[symbol] = name
			}
		case <-time.After(demangleTime):
			fmt.Fprintf(c.ErrOrStderr(), "hoist: left out all C++ names, because demangling %.60q takes more than %v\n", symbol, demangleTime)
			return nil
		}
	}
	return names
}

// cxxName returns nothing for a symbol that is damaged, or that stands for more text than anyone would read.
func cxxName(symbol string) bindgen.CXXName {
	// The demangler panics if a damaged symbol gets past its own checks.
	defer func() { _ = recover() }()
	const lengthBits, mostGrowth = 16, 64
	text := func(options ...demangle.Option) string {
		text, _ := demangle.ToString(symbol, append(options, demangle.MaxLength(lengthBits))...)
		// SYCL names a kernel after a type.
		return strings.TrimPrefix(text, "typeinfo name for ")
	}
	whole := text(demangle.NoClones)
	if whole == "" || len(whole) >= min(1<<lengthBits, mostGrowth*len(symbol)) {
		return bindgen.CXXName{}
	}
	name := text(demangle.NoParams)
	_, params, _ := strings.Cut(whole, name+"(")
	if params != "" {
		params = "(" + params
	}
	return bindgen.CXXName{Plain: text(demangle.NoParams, demangle.NoTemplateParams), Name: name, Params: params}
}
