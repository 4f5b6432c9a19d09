package ir

import "slices"

// simplifyVotes removes the result of each barrier that needs none: all items
// vote alike, or nothing follows that the result could prevent.
func (k *Kernel) simplifyVotes(u *Uniformity) {
	last := map[*Value]bool{}
	for _, b := range k.blocks() {
		if v := b.last(); v.Op == Barrier && len(v.Args) > 0 {
			last[v] = leadsToNothing(b)
		}
	}
	var code []*Value
	for _, v := range k.Code {
		switch {
		case v.Op != Barrier || len(v.Args) == 0:
		case last[v]:
			*v = *Truth(false)
			continue
		case u.Uniform(v.Args[0]):
			code = append(code, &Value{Op: Barrier, Region: v.Region})
			v.Op, v.Args = Or, []*Value{v.Args[0], Truth(false)}
		}
		code = append(code, v)
	}
	k.Code = code
}

// leadsToNothing reports whether the kernel ends soon after b, with no effect.
func leadsToNothing(b *block) bool {
	nothing := true
	walk(b.next, func(after *block) bool {
		nothing = nothing && !slices.ContainsFunc(after.code, func(v *Value) bool {
			return v.Op == Barrier || v.Op == Assume || v.Op.Has(Reads|Writes) || v.Region.In(Loop)
		})
		return nothing
	})
	return nothing
}
