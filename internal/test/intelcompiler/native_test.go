package intelcompiler

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/images"
)

var (
	errWrongBinary = errors.New("the binary does not match the module")
	errUnresolved  = errors.New("the binary needs symbols that nothing defines")
)

// checkNative says why the driver could not load native on the chip in the place of source.
// The symbols in linkable are those that other modules define.
func checkNative(native []byte, target chip, source *images.Image, linkable []string) error {
	file, err := images.Parse(native)
	if err != nil {
		return fmt.Errorf("%w: %w", errWrongBinary, err)
	}
	built := file.Images[0]
	if built.Format != images.Zebin || built.Arch != target.name {
		return fmt.Errorf("%w: it is %s for %q, not zebin for %s", errWrongBinary, built.Format, built.Arch, target.name)
	}
	if got, want := kernelsOf(built), kernelsOf(source); !slices.Equal(got, want) {
		return fmt.Errorf("%w: it has the kernels %q, not %q", errWrongBinary, got, want)
	}
	for _, want := range source.Globals {
		same := func(g images.Global) bool { return g.Name == want.Name && g.Size == want.Size }
		if !slices.ContainsFunc(built.Globals, same) {
			return fmt.Errorf("%w: it has no global %s of %d bytes", errWrongBinary, want.Name, want.Size)
		}
	}
	// The compiler keeps the functions of a module only if that is a library.
	for _, name := range source.Exports {
		if len(source.Kernels) == 0 && !slices.Contains(built.Exports, name) {
			return fmt.Errorf("%w: it does not export %s", errWrongBinary, name)
		}
	}
	return checkResolved(native, source, linkable)
}

// kernelsOf lists the kernels' names and required groups, in order.
func kernelsOf(img *images.Image) (kernels []string) {
	for _, k := range img.Kernels {
		kernels = append(kernels, fmt.Sprint(k.Name, k.RequiredGroup))
	}
	slices.Sort(kernels)
	return kernels
}

// checkResolved finds what the driver's linker would. The compiler takes any
// function that it lacks for an import, even a built-in one, and reports success.
func checkResolved(native []byte, source *images.Image, linkable []string) error {
	file, err := elf.NewFile(bytes.NewReader(native))
	if err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	var unresolved []string
	for _, s := range symbols {
		fromDriver := strings.HasPrefix(s.Name, "__INTEL_") || s.Name == "__SubDeviceID"
		fromModule := slices.Contains(source.Imports, s.Name) && slices.Contains(linkable, s.Name)
		if s.Section == elf.SHN_UNDEF && !fromDriver && !fromModule {
			unresolved = append(unresolved, s.Name)
		}
	}
	if len(unresolved) > 0 {
		return fmt.Errorf("%w: %s", errUnresolved, strings.Join(unresolved, ", "))
	}
	return nil
}
