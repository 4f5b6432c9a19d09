package lower

import (
	"cmp"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/optimize"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

func (l *lowerer) lowerKernel(k *source.Kernel) {
	_, _, err := l.Func(k.Func)
	l.must(err)
	signature := k.Signature
	if signature.Params().Len() == 0 || !source.IsOfKernels(signature.Params().At(0).Type(), "Group") || signature.Results().Len() > 0 || signature.Variadic() {
		l.refuse("a kernel takes a kernels.Group first, is not variadic, and has no result")
	}
	l.kernel, l.Name, l.Group = k, k.Name, cmp.Or(k.Group, l.required)
	l.Registers = k.Registers
	l.enterGroup()
	args, described := l.parameters(signature.Params())
	l.log, l.cursor, l.record = l.AddParam(ir.Global), l.AddParam(ir.Global), l.AddParam(ir.Global)
	l.pos = k.Func.Pos()
	l.checkApart()
	l.invoke(l.namedFunction(k.Func, k.TypeArgs, nil).choices[0], args)
	l.Return()
	l.reportFailure(&l.ofGroup, l.Return)
	l.must(l.race)
	if l.stale {
		return
	}
	l.dropNeedlessMessages()
	l.checkViews()
	if l.stale {
		return
	}
	l.checkReadOnly()
	done, err := l.Finish()
	l.must(err)
	optimize.Kernel(done)
	l.dropProvedChecks()
	described.Group, described.Checks, described.Prints = l.Group, l.reasons, l.prints
	l.dropHiddenParameters()
	// A float64 that is never read must not keep the kernel from a device that lacks the type.
	for _, p := range done.Params {
		if p.Type == ir.F64 && !done.UsesFloat64() {
			p.Type = ir.I64
		}
	}
	l.Module.Kernels = append(l.Module.Kernels, done)
	l.Manifest.Kernels[l.Name] = described
	l.Reports = append(l.Reports, l.report(done))
}

// dropHiddenParameters removes those of the last three that the kernel has no use for.
func (l *lowerer) dropHiddenParameters() {
	if !l.prints {
		l.Params = l.Params[:l.log.Bits]
		l.record.Bits = l.log.Bits
		if len(l.reasons) > 0 {
			l.Params = append(l.Params, l.record)
		}
	}
	if 8*len(l.Params) > maxParamBytes {
		l.refuse(tooManyParams, maxParamBytes)
	}
}
