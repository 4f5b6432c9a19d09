package compiler

import (
	"errors"

	"github.com/hoist-gpu/hoist/internal/compiler/lower"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// passGroupMemory leaves it to the launch to provide the group's variables that
// an image cannot declare, and says so in the manifest. The kernels' code is final.
func passGroupMemory(p *source.Program, lowered *lower.Result) error {
	var errs []error
	for i, k := range lowered.Module.Kernels {
		k.ChoosePassed()
		if len(k.Passed) == 0 {
			continue
		}
		if 8*(len(k.Params)+len(k.Passed)) > manifest.MaxParamBytes {
			errs = append(errs, p.Errorf(p.Kernels[i].Func.Pos(), "%d of the group's variables in %s need a parameter each, and then the parameters take more than %d bytes: use fewer and larger arrays",
				len(k.Passed), k.Name, manifest.MaxParamBytes))
		}
		described := lowered.Manifest.Kernels[k.Name]
		described.GroupMemory = k.GroupMemory()
		for _, o := range k.Passed {
			described.Passed = append(described.Passed, o.Size)
		}
		lowered.Manifest.Kernels[k.Name] = described
	}
	return errors.Join(errs...)
}
