package compiler

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/fusing"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// fusedModules returns those of each kernel that can have a fused entry, and notes that in the manifest.
func fusedModules(all *ir.Module, m *manifest.Manifest) (modules []fusing.Module) {
	for _, k := range all.Kernels {
		described := m.Kernels[k.Name]
		if !canFuse(k, described) {
			continue
		}
		own := withKernels(all, []*ir.Kernel{k.Fused(len(described.Checks) > 0)})
		own.Globals = slices.DeleteFunc(own.Globals, isGlobal)
		for _, img := range bothImages(own) {
			modules = append(modules, fusing.Module{Kernel: k.Name, Format: string(img.Format), Data: img.Data})
		}
		described.Fused = true
		m.Kernels[k.Name] = described
	}
	return modules
}

// canFuse reports whether all that k reads and writes is in its arguments or in tables.
// Only then can the engine tell which launches may run in any order.
func canFuse(k *ir.Kernel, described manifest.Kernel) bool {
	followsAddress := func(v *ir.Value) bool { return v.Op == ir.Pointer }
	return !described.Prints && !slices.ContainsFunc(k.Objects(), isGlobal) && !slices.ContainsFunc(k.Code, followsAddress)
}
