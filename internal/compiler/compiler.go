// Package compiler turns a package's Go kernels into SPIR-V and PTX. Only the
// hoist command links it.
package compiler

import (
	"context"
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler/lower"
	"github.com/hoist-gpu/hoist/internal/compiler/ptx"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/compiler/spirv"
	"github.com/hoist-gpu/hoist/internal/fusing"
)

// Output is a compiled package.
type Output struct {
	*source.Program
	// SPIRV and PTX hold every kernel and global.
	SPIRV, PTX []byte
	// Packed and Manifest are for a kernels.Source.
	Packed   []byte
	Manifest string
	// Reports has one for each kernel.
	Reports []lower.Report
	// StandIns has the packages outside the standard library whose portable Go stands in for assembly.
	StandIns []string
}

// Compile compiles the one package that pattern names, as seen from dir.
// Equal sources give equal output.
func Compile(ctx context.Context, dir, pattern string) (*Output, error) {
	p, err := source.Load(ctx, dir, pattern)
	if err != nil {
		return nil, err
	}
	if len(p.Kernels) == 0 {
		return nil, fmt.Errorf("package %s has no function that is marked //hoist:kernel", p.Root.PkgPath)
	}
	lowered, err := lower.Package(p)
	if err != nil {
		return nil, errors.Join(p.Missing, err)
	}
	if err := passGroupMemory(p, lowered); err != nil {
		return nil, err
	}
	all := withKernels(&lowered.Module, lowered.Module.Kernels)
	out := &Output{Program: p, SPIRV: spirv.Emit(all), PTX: ptx.Emit(all), Reports: lowered.Reports, StandIns: lowered.StandIns}
	parts, err := imagesOf(p, all)
	if err != nil {
		return nil, err
	}
	if out.Packed, err = images.Pack(parts...); err != nil {
		return nil, fmt.Errorf("internal error of the compiler: %w", err)
	}
	if out.Packed, err = fusing.Append(out.Packed, fusedModules(all, &lowered.Manifest)); err != nil {
		return nil, fmt.Errorf("internal error of the compiler: %w", err)
	}
	out.Manifest = describe(lowered.Manifest, p, out.Packed)
	return out, nil
}
