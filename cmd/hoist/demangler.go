package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"

	"github.com/hoist-gpu/hoist/internal/compiler/bindgen"
)

// A symbol of 300 bytes can cost the demangler hours and all the memory there
// is, and a goroutine cannot be stopped. So it works in a copy of this program,
// which knows its job by the name that it is started with.
const demanglerName = "hoist (demangler)"

// The demangler's limits. A real symbol takes less than a millisecond.
const (
	demanglerMemory   = 64 << 20
	demanglerTime     = 2 * time.Second // and a millisecond more for each symbol
	demanglerAttempts = 3
	longestSymbol     = 16 << 10
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == demanglerName {
		go exitWhenLarge()
		if err := serveDemangled(os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func exitWhenLarge() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(sample)
		if sample[0].Value.Uint64() > demanglerMemory {
			os.Exit(1)
		}
	}
}

// serveDemangled answers each symbol as soon as it can, so that the first one
// with no answer is the one that ended the process.
func serveDemangled(in io.Reader, out io.Writer) error {
	questions, answers := json.NewDecoder(in), json.NewEncoder(out)
	for questions.More() {
		var symbol string
		if err := questions.Decode(&symbol); err != nil {
			return err
		}
		if err := answers.Encode(demangleOne(symbol)); err != nil {
			return err
		}
	}
	return nil
}

// demangleOne returns nothing for a symbol that is damaged, or that stands for more text than anyone would read.
func demangleOne(symbol string) bindgen.CXXName {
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

// demangleAll returns the names of those symbols that have one. It calls giveUp
// with what it leaves out for the demangler's limits.
func demangleAll(ctx context.Context, symbols []string, giveUp func(what string)) (map[string]bindgen.CXXName, error) {
	names := map[string]bindgen.CXXName{}
	for attempt := 0; len(symbols) > 0; attempt++ {
		if attempt == demanglerAttempts {
			giveUp(fmt.Sprintf("%d more symbols", len(symbols)))
			break
		}
		answers, err := askDemangler(ctx, symbols)
		if err != nil {
			return nil, fmt.Errorf("cannot demangle C++ names: %w", err)
		}
		for i, name := range answers {
			if name.Name != "" {
				names[symbols[i]] = name
			}
		}
		symbols = symbols[len(answers):]
		if len(symbols) > 0 {
			giveUp(fmt.Sprintf("%.60q", symbols[0]))
			symbols = symbols[1:]
		}
	}
	return names, nil
}

// askDemangler returns the answers that one process gives before it reaches a limit.
func askDemangler(ctx context.Context, symbols []string) ([]bindgen.CXXName, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, demanglerTime+time.Duration(len(symbols))*time.Millisecond)
	defer cancel()
	var questions strings.Builder
	encoder := json.NewEncoder(&questions)
	for _, symbol := range symbols {
		err = errors.Join(err, encoder.Encode(symbol))
	}
	child := exec.CommandContext(limited, self)
	child.Args[0] = demanglerName
	child.Stdin = strings.NewReader(questions.String())
	// The runtime's own memory grows with the processors that it uses.
	child.Env = append(os.Environ(), "GOMAXPROCS=2", "GOGC=100")
	out, pipeErr := child.StdoutPipe()
	if err := errors.Join(err, pipeErr); err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	var answers []bindgen.CXXName
	for decoder := json.NewDecoder(out); len(answers) < len(symbols); {
		var name bindgen.CXXName
		if decoder.Decode(&name) != nil {
			break
		}
		answers = append(answers, name)
	}
	cancel()
	_ = child.Wait() // the answers tell how far it came
	return answers, ctx.Err()
}
