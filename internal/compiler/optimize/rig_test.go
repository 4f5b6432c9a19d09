package optimize

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// rig builds a kernel that has a buffer and some group memory.
type rig struct {
	ir.Builder
	buffer, shared, item *ir.Value
}

func newRig() *rig {
	r := new(rig)
	r.buffer, r.shared = r.AddParam(ir.Global), r.AddParam(ir.Local)
	r.item = r.Emit(&ir.Value{Op: ir.Builtin, Type: ir.I32, Bits: 3 * uint64(ir.LocalID)})
	return r
}

func (r *rig) load(p *ir.Value) *ir.Value {
	return r.Emit(&ir.Value{Op: ir.Load, Type: ir.I32, Args: []*ir.Value{p}, Size: 4})
}
func (r *rig) store(p, v *ir.Value) {
	r.Emit(&ir.Value{Op: ir.Store, Args: []*ir.Value{p, v}, Size: 4})
}
func (r *rig) barrier() { r.Op(ir.Barrier, ir.Void) }
func (r *rig) isZero(v *ir.Value) *ir.Value {
	return r.Compare(ir.Eq, v, ir.Constant(ir.I32, 0), false)
}

// write is a store by every item, and read a load that is not removed.
func (r *rig) write(p *ir.Value) { r.store(p, r.item) }
func (r *rig) read(p *ir.Value)  { r.store(r.AddParam(ir.Private), r.load(p)) }

func (r *rig) leaderWrite(p *ir.Value) {
	r.Within(ir.Leader, func() { r.If(r.isZero(r.item), func() { r.write(p) }) })
}

func (r *rig) check(ok *ir.Value) {
	pass, fail := new(ir.Label), new(ir.Label)
	r.Branch(ok, pass, fail)
	r.Within(ir.Failure, func() {
		r.Mark(fail)
		r.Return()
	})
	r.Mark(pass)
}

// finished returns the operations of the optimized kernel that are among those given.
func (r *rig) finished(t *testing.T, wanted ...ir.Op) (ops []ir.Op) {
	t.Helper()
	k, err := r.Finish()
	require.NoError(t, err)
	Kernel(k)
	for _, v := range k.Code {
		for _, op := range wanted {
			if v.Op == op {
				ops = append(ops, op)
			}
		}
	}
	return ops
}
