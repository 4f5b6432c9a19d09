package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler/bindgen"
)

func kernelNames(all []*images.Image) (names []string) {
	for _, image := range all {
		for _, k := range image.Kernels {
			names = append(names, k.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// boundNames returns those of the kernels and the globals.
func boundNames(all []*images.Image) []string {
	names := kernelNames(all)
	for _, image := range all {
		for _, g := range image.Globals {
			names = append(names, g.Name)
		}
	}
	return names
}

// findKernel returns the symbol of the kernel that a user means. Without C++
// kernels it returns the name as it is, and the program says whether it has it.
func findKernel(c *cobra.Command, file *images.File, name string) (string, error) {
	symbols := kernelNames(file.Images)
	if slices.Contains(symbols, name) {
		return name, nil
	}
	names := cxxNames(c, symbols)
	if len(names) == 0 {
		return name, nil
	}
	switch found := matchKernels(name, names); len(found) {
	case 0:
		return "", fmt.Errorf("kernel %q not found: the file has%s", name, listKernels(symbols, names))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("kernel %q is ambiguous: name one of%s", name, listKernels(found, names))
	}
}

// matchKernels returns the symbols that fit a name best. A name with all its
// namespaces beats one that leaves some out, and then likewise for template arguments.
func matchKernels(name string, names map[string]bindgen.CXXName) []string {
	tidy := strings.NewReplacer(bindgen.Anonymous, "", " ", "").Replace
	name = tidy(name)
	for _, fits := range []func(string) bool{
		func(form string) bool { return form == strings.TrimPrefix(name, "::") },
		func(form string) bool { return strings.HasSuffix(form, "::"+name) },
	} {
		var exact, instances []string
		for symbol, n := range names {
			switch {
			case fits(tidy(n.String())), fits(tidy(n.Name)):
				exact = append(exact, symbol)
			case fits(tidy(n.Plain)), fits(tidy(n.Plain + n.Params)):
				instances = append(instances, symbol)
			}
		}
		if len(exact) == 0 {
			exact = instances
		}
		if len(exact) > 0 {
			return slices.Sorted(slices.Values(exact))
		}
	}
	return nil
}

// listKernels gives each a line of its own.
func listKernels(symbols []string, names map[string]bindgen.CXXName) string {
	const most = 50
	var list strings.Builder
	for _, symbol := range symbols[:min(len(symbols), most)] {
		list.WriteString("\n\t")
		if name, ok := names[symbol]; ok {
			list.WriteString(printable(name.String()) + ", or ")
		}
		list.WriteString(printable(symbol))
	}
	if more := len(symbols) - most; more > 0 {
		fmt.Fprintf(&list, "\n\tand %d more, which hoist inspect lists", more)
	}
	return list.String()
}
