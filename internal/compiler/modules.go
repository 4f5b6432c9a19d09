package compiler

import (
	"slices"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/ptx"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/compiler/spirv"
)

// imagesOf returns the images of a module's globals and ordinary kernels, and then those of each separate kernel.
func imagesOf(p *source.Program, all *ir.Module) ([]*images.Image, error) {
	var together []*ir.Kernel
	var apart []*images.Image
	for _, k := range all.Kernels {
		declared := p.Kernels[slices.IndexFunc(p.Kernels, func(d *source.Kernel) bool { return d.Name == k.Name })]
		if !declared.Separate {
			together = append(together, k)
			continue
		}
		if slices.ContainsFunc(k.Objects(), isGlobal) {
			return nil, p.Errorf(declared.Func.Pos(), "kernel %s is separate, so it cannot use a variable that is marked //hoist:global", k.Name)
		}
		own := withKernels(all, []*ir.Kernel{k})
		own.Globals = slices.DeleteFunc(own.Globals, isGlobal)
		apart = append(apart, bothImages(own)...)
	}
	shared := withKernels(all, together)
	if len(shared.Kernels)+len(shared.Globals) == 0 {
		return apart, nil
	}
	parts := bothImages(shared)
	// A device that lacks float64 takes no module that has it, so it gets one with the other kernels.
	if narrow := slices.DeleteFunc(slices.Clone(together), (*ir.Kernel).UsesFloat64); len(narrow) > 0 && len(narrow) < len(together) {
		parts = append(parts, spirvImage(spirv.Emit(withKernels(all, narrow))))
	}
	return append(parts, apart...), nil
}

func isGlobal(o *ir.Object) bool { return o.Exported }

func bothImages(m *ir.Module) []*images.Image {
	return []*images.Image{spirvImage(spirv.Emit(m)), {Format: images.PTX, Data: ptx.Emit(m)}}
}

func spirvImage(data []byte) *images.Image {
	// Otherwise a float32 quotient or root may be off by some units in the last place.
	return &images.Image{Format: images.SPIRV, Data: data, CompileOptions: "-foffload-fp32-prec-div"}
}

// withKernels returns a module of some of m's kernels, without the tables that they do not read.
func withKernels(m *ir.Module, kernels []*ir.Kernel) *ir.Module {
	used := map[*ir.Object]bool{}
	for _, k := range kernels {
		for _, o := range k.Objects() {
			used[o] = true
		}
	}
	return &ir.Module{Kernels: kernels, Globals: slices.DeleteFunc(slices.Clone(m.Globals), func(o *ir.Object) bool { return !o.Exported && !used[o] })}
}
