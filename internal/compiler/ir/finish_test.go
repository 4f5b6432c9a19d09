package ir

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rig builds a kernel that has a buffer and some group memory.
type rig struct {
	Builder
	buffer, shared, item *Value
}

func newRig() *rig {
	r := new(rig)
	r.buffer, r.shared = r.AddParam(Global), r.AddParam(Local)
	r.item = r.Emit(&Value{Op: Builtin, Type: I32, Bits: 3 * uint64(LocalID)})
	return r
}

func (r *rig) load(p *Value) *Value {
	return r.Emit(&Value{Op: Load, Type: I32, Args: []*Value{p}, Size: 4})
}
func (r *rig) store(p, v *Value)      { r.Emit(&Value{Op: Store, Args: []*Value{p, v}, Size: 4}) }
func (r *rig) barrier()               { r.Op(Barrier, Void) }
func (r *rig) isZero(v *Value) *Value { return r.Compare(Eq, v, Constant(I32, 0), false) }

// write is a store by every item.
func (r *rig) write(p *Value) { r.store(p, r.item) }

func TestEveryOperationIsInTheTable(t *testing.T) {
	names := map[string]bool{"": true}
	for op := range operationCount {
		assert.False(t, names[op.String()], "operation %d has no name of its own", int(op))
		names[op.String()] = true
	}
}

func TestAVoteStaysOnlyIfItemsCanDisagree(t *testing.T) {
	for _, agree := range []bool{true, false} {
		r := newRig()
		voter := r.item
		if agree {
			voter = r.AddParam(I32)
		}
		r.If(r.Op(Barrier, Bool, r.isZero(voter)), r.Return)
		r.write(r.buffer)
		k, err := r.Finish()
		require.NoError(t, err)
		votes := slices.ContainsFunc(k.Code, func(v *Value) bool { return v.Op == Barrier && len(v.Args) > 0 })
		assert.Equal(t, !agree, votes)
	}
}

func TestValuesVaryWithTheItemOrWithTheWayItTook(t *testing.T) {
	r := newRig()
	n := r.AddParam(I32)
	byItem, byAll, carried := r.NewVar(I32), r.NewVar(I32), r.NewVar(I32)
	r.If(r.isZero(r.item), func() { r.Set(byItem, n) })
	r.If(r.isZero(n), func() { r.Set(byAll, n) })
	var early *Value
	r.Count(Int(0), r.AddParam(I64), Int(1), func(*Value) {
		early = r.Get(carried)
		r.Set(carried, r.item)
	})
	sum, inOne, inAll, byGroup := r.Binary(Add, n, r.item, false), r.Get(byItem), r.Get(byAll), r.load(r.shared)
	var inLoop *Value
	r.Within(Items, func() { inLoop = r.load(r.shared) })
	r.Return()

	u := r.Uniformity()
	for i, v := range []*Value{n, inAll, byGroup} {
		assert.True(t, u.Uniform(v), i)
	}
	for i, v := range []*Value{sum, inOne, early, inLoop} {
		assert.False(t, u.Uniform(v), i)
	}
}

func TestCodeThatWouldHangOrBreakItsRegionsIsAnError(t *testing.T) {
	for want, build := range map[string]func(r *rig){
		"only some items": func(r *rig) { r.If(r.isZero(r.item), r.barrier) },
		"may reach the barrier": func(r *rig) {
			r.Loop(func(top *Label) {
				r.barrier()
				r.If(r.isZero(r.item), func() { r.Jump(top) })
			})
		},
		"to no loop": func(r *rig) {
			top := new(Label)
			r.Mark(top)
			r.Jump(top)
		},
		"enters the middle": func(r *rig) {
			inside := new(Label)
			r.If(r.AddParam(Bool), func() { r.Jump(inside) })
			r.Within(Items, func() { r.Mark(inside) })
		},
	} {
		r := newRig()
		build(r)
		_, err := r.Finish()
		assert.ErrorContains(t, err, want)
	}
}

func TestAnAtomicIsOrderedOnlyIfOneThatMayShareItsPlaceIsLookedAt(t *testing.T) {
	r := newRig()
	add := func(p *Value, order Order) *Value {
		return r.Emit(&Value{Op: AtomicAdd, Type: I32, Args: []*Value{p, r.item}, Size: 4, Order: order})
	}
	other := r.AddParam(Global)
	looked, mayOverlap, relaxed := add(r.buffer, Sequential), add(other, Sequential), add(other, Relaxed)
	apart, lookedAndRelaxed := add(r.shared, Sequential), add(r.shared, Relaxed)
	r.store(r.buffer, looked)
	r.store(r.buffer, lookedAndRelaxed)
	_, err := r.Finish()
	require.NoError(t, err)
	got := []Order{looked.Order, mayOverlap.Order, relaxed.Order, apart.Order, lookedAndRelaxed.Order}
	assert.Equal(t, []Order{Sequential, Sequential, Relaxed, Relaxed, Relaxed}, got)
}
