package ir

// Uniformity says which values are the same for all the items of a group, and
// which instructions they all run if any does.
type Uniformity struct {
	varying     map[*Value]bool
	varyingVars map[*Var]bool
	diverged    []bool
}

// Uniform reports whether v is known to be the same for every item that computes it.
func (u *Uniformity) Uniform(v *Value) bool { return !u.varying[v] && v.Type != Private }

// Diverged reports whether some items may run the instruction at that position, and others not.
func (u *Uniformity) Diverged(at int) bool { return u.diverged[at] }

// Uniformity analyses the code as it is now.
func (k *Kernel) Uniformity() *Uniformity {
	u := &Uniformity{varying: map[*Value]bool{}, varyingVars: map[*Var]bool{}, diverged: make([]bool, len(k.Code))}
	marks := k.marks()
	for again := true; again; {
		again = u.pass(k.Code, marks)
	}
	return u
}

// pass reports whether it found something that bears on earlier instructions.
//
// Items part at a branch on a varying value. They are together again at the
// furthest label that any of them has jumped to since.
func (u *Uniformity) pass(code []*Value, marks map[*Label]int) (again bool) {
	together := 0
	for i, v := range code {
		if i < together {
			u.diverged[i] = true
		}
		varies := u.varies(v)
		if varies {
			u.varying[v] = true
		}
		if !varies && !u.diverged[i] {
			continue
		}
		switch v.Op {
		case Set:
			again = again || !u.varyingVars[v.Var] && v.Region.In(Loop)
			u.varyingVars[v.Var] = true
		case Return:
			together = len(code)
		case Jump, Branch:
			for _, l := range v.Labels {
				together = max(together, marks[l])
				for back := marks[l]; back < i; back++ {
					again = again || !u.diverged[back]
					u.diverged[back] = true
				}
			}
		}
	}
	return again
}

func (u *Uniformity) varies(v *Value) bool {
	switch {
	case v.Op == Builtin:
		return Position(v.Bits/3) == LocalID
	case v.Op == Get:
		return u.varyingVars[v.Var]
	case v.Op == Barrier:
		return false
	case v.Op.Has(Atomic | Exchanges), v.Op.Has(Reads) && v.Region.In(Items|Shared|Failure):
		// Another item may write it meanwhile.
		return true
	case v.Op.Has(Reads) && v.Args[0].Type == Global && !v.Constant:
		// So may another group.
		return true
	}
	for _, arg := range v.Args {
		if !u.Uniform(arg) {
			return true
		}
	}
	return false
}
