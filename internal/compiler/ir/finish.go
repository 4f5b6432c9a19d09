package ir

import "slices"

// Finish ends the kernel, and removes what has no effect.
func (b *Builder) Finish() *Kernel {
	b.Return()
	k := &b.Kernel
	k.removeUnused()
	k.removeBarriers()
	used := k.removeUnused()
	k.Ordered = slices.ContainsFunc(k.Code, func(v *Value) bool { return v.Op.IsAtomic() && used[v] })
	return k
}

// removeUnused returns the values that something uses.
func (k *Kernel) removeUnused() map[*Value]bool {
	sets, used := map[*Var][]*Value{}, map[*Value]bool{}
	var work []*Value
	for _, v := range k.Code {
		if v.Op == Set {
			sets[v.Var] = append(sets[v.Var], v)
		} else if v.Op > Load {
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
			if !used[need] {
				used[need], work = true, append(work, need)
			}
		}
	}
	k.Code = slices.DeleteFunc(k.Code, func(v *Value) bool { return (v.Op <= Load || v.Op == Set) && !used[v] })
	return used
}

// removeBarriers drops each barrier after which no memory is touched before the
// next one, or the end. One with a result goes only if it leads straight to the end.
func (k *Kernel) removeBarriers() {
	marks := map[*Label]int{}
	for i, v := range k.Code {
		if v.Op == Mark {
			marks[v.Labels[0]] = i
		}
	}
	gone := map[*Value]bool{}
	for i, v := range k.Code {
		if v.Op == Barrier && k.idleFrom(i+1, marks, len(v.Args) > 0) {
			gone[v] = true
			*v = *Truth(false)
		}
	}
	k.Code = slices.DeleteFunc(k.Code, func(v *Value) bool { return gone[v] })
}

func (k *Kernel) idleFrom(start int, marks map[*Label]int, toEnd bool) bool {
	seen := map[int]bool{}
	for work := []int{start}; len(work) > 0; {
		i := work[len(work)-1]
		work = work[:len(work)-1]
		switch v := k.Code[i]; {
		case v.Op == Return, v.Op == Barrier && !toEnd:
		case v.Op == Barrier:
			return false
		case v.Op >= Load && v.Op <= AtomicCAS && v.Args[0].Type != Private && (toEnd || !v.Fault):
			return false
		case v.Op == Jump || v.Op == Branch:
			for _, l := range v.Labels {
				if marks[l] < i {
					return false // a loop could lead back to the barrier itself
				}
				if !seen[marks[l]] {
					seen[marks[l]], work = true, append(work, marks[l])
				}
			}
		default:
			work = append(work, i+1)
		}
	}
	return true
}
