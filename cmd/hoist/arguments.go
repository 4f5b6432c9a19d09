package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/kernels"
)

// An argument is one ARG of hoist run.
type argument struct {
	position int // from 1
	text     string
	class    class
	// value is what the launch gets. That of a buffer is set once there is a device.
	value any

	input  string
	output *output
	size   int // of a buffer with no input
}

type class int

const (
	valueClass class = iota
	bufferClass
	localClass
)

func (a *argument) failed(err error) error {
	return fmt.Errorf("argument %d, %.200q: %w", a.position, a.text, err)
}

// parseArguments refuses what it can before a device is opened. The launch
// checks the rest, against the form of the kernel that the device takes.
func parseArguments(words []string, forms []images.Kernel) ([]*argument, error) {
	if len(forms) > 0 && !slices.ContainsFunc(forms, func(k images.Kernel) bool { return takesCount(k, len(words)) }) {
		extra := when(forms[0].DynamicLocal == images.Used, ", and then local:BYTES for its extern __shared__ memory")
		return nil, fmt.Errorf("got %d arguments, want the %d of %s%s", len(words), len(forms[0].Params), printable(forms[0].String()), extra)
	}
	args, writers := make([]*argument, len(words)), map[string]int{}
	for i, word := range words {
		var types []*images.Type
		for _, k := range forms {
			if i < len(k.Params) {
				types = append(types, k.Params[i].Type)
			}
		}
		a := &argument{position: i + 1, text: word}
		if err := a.parse(types); err != nil {
			return nil, a.failed(err)
		}
		if len(types) > 0 && !slices.ContainsFunc(types, a.class.suits) {
			return nil, a.failed(fmt.Errorf("the parameter is %s: pass %s", types[0], spelling(types[0])))
		}
		if a.output != nil && a.output.path != "" {
			if other := writers[a.output.path]; other != 0 {
				return nil, a.failed(fmt.Errorf("argument %d writes the same file", other))
			}
			writers[a.output.path] = a.position
		}
		args[i] = a
	}
	return args, nil
}

func takesCount(k images.Kernel, n int) bool {
	return n == len(k.Params) && k.DynamicLocal != images.Used || n == len(k.Params)+1 && k.DynamicLocal != ""
}

func (c class) suits(t *images.Type) bool {
	switch t.Kind {
	case images.Opaque:
		return true // nothing does, which the build explains
	case images.Pointer:
		return c == bufferClass
	case images.Local:
		return c == localClass
	}
	return c == valueClass || c == bufferClass && t.Kind == images.Bits && t.Size == 8
}

// spelling says how an argument of a type is written.
func spelling(t *images.Type) string {
	switch t.Kind {
	case images.Pointer:
		return "in:FILE, inout:FILE, out:FILE:BYTES or null"
	case images.Local:
		return "local:BYTES"
	case images.Int:
		return fmt.Sprintf("i%d:N or u%[1]d:N", 8*t.Size)
	case images.Float:
		return fmt.Sprintf("f%d:N", 8*t.Size)
	case images.Bits:
		return "a number or bytes:HEX of that size"
	}
	return "bytes:HEX"
}

// parse takes the types that the images give the parameter.
func (a *argument) parse(types []*images.Type) (err error) {
	kind, rest, hasColon := strings.Cut(a.text, ":")
	switch {
	case a.text == "null":
		a.class = bufferClass
	case !hasColon:
		err = errUnknownArgument
	case kind == "bytes":
		a.value, err = parseBytes(rest, types)
	case kind == "local":
		a.size, err = parseSize(rest)
		a.class, a.value = localClass, kernels.Local[byte](a.size)
	case kind == "in", kind == "inout":
		a.class, a.input = bufferClass, rest
		if _, err = os.Stat(rest); err == nil && kind == "inout" {
			a.output, err = newOutput(rest)
		}
	case kind == "out":
		colon := strings.LastIndexByte(rest, ':') // a file's name may have others
		if colon < 0 {
			return errors.New("want out:FILE:BYTES")
		}
		a.class = bufferClass
		if a.size, err = parseSize(rest[colon+1:]); err == nil {
			a.output, err = newOutput(rest[:colon])
		}
	default:
		a.value, err = parseNumber(kind, rest)
	}
	return err
}

var errUnknownArgument = errors.New("want bytes:HEX, local:BYTES, in:FILE, inout:FILE, out:FILE:BYTES, null, " +
	"or TYPE:NUMBER with one of " + numberTypes)

func parseSize(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a number of bytes", text)
	}
	return n, nil
}
