package ir

import (
	"fmt"
	"slices"
)

// Prune ends the kernel, and removes what has no effect.
func (b *Builder) Prune() *Kernel {
	b.Return()
	b.removeUnused()
	return &b.Kernel
}

// Finish prunes the kernel and checks its structure. It drops the votes and the orders that nothing needs.
func (b *Builder) Finish() (*Kernel, error) {
	k := b.Prune()
	k.markConstantLoads(isTable)
	u := k.Uniformity()
	if err := k.verify(u); err != nil {
		return nil, fmt.Errorf("internal error of the compiler in %s: %w", k.Name, err)
	}
	k.simplifyVotes(u)
	k.relaxAtomics(k.removeUnused())
	// Another stream could change these, against the rules, so the group's items have not relied on reading the same.
	k.markConstantLoads(func(root *Value) bool { return root.ReadOnly || isTable(root) })
	return k, nil
}

// WithoutAssumptions returns a copy of k that lacks them, and what only they use.
func (k *Kernel) WithoutAssumptions() *Kernel {
	bare := *k
	bare.Code = slices.DeleteFunc(slices.Clone(k.Code), func(v *Value) bool { return v.Op == Assume })
	bare.removeUnused()
	return &bare
}

// removeUnused returns the values that something uses.
func (k *Kernel) removeUnused() map[*Value]bool {
	used := k.neededBy(func(v *Value) bool { return !v.Op.Has(Removable) }, func(*Value) bool { return true })
	k.Code = slices.DeleteFunc(k.Code, func(v *Value) bool { return v.Op.Has(Removable) && !used[v] })
	return used
}

// Steering returns the values that must be the same for all items, since a branch of the whole group depends on them.
func (k *Kernel) Steering() map[*Value]bool {
	steers := func(v *Value) bool { return v.Op == Branch && !v.Region.In(Items|Leader) }
	return k.neededBy(steers, func(v *Value) bool { return v.Op != Barrier })
}

// neededBy returns the operands of the roots, and theirs in turn if follow is true. A Get needs each Set of its Var.
func (k *Kernel) neededBy(isRoot, follow func(*Value) bool) map[*Value]bool {
	sets, needed := map[*Var][]*Value{}, map[*Value]bool{}
	var work []*Value
	for _, v := range k.Code {
		if v.Op == Set {
			sets[v.Var] = append(sets[v.Var], v)
		} else if isRoot(v) {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		needs := v.Args
		if v.Op == Get {
			needs, sets[v.Var] = sets[v.Var], nil
		}
		for _, need := range needs {
			if !needed[need] && follow(need) {
				needed[need] = true
				work = append(work, need)
			}
		}
	}
	return needed
}
