package ir

import "slices"

// relaxAtomics drops the order of each Sequential atomic that the kernel cannot
// observe. It can if it uses the result of one that is not Relaxed, and may be in the same place.
func (k *Kernel) relaxAtomics(used map[*Value]bool) {
	sources := k.pointerSources()
	// Buffers and globals may overlap, so nil stands for them all.
	places := func(v *Value) []any {
		if v.Args[0].Type == Global {
			return []any{nil}
		}
		var all []any
		for _, root := range sources.roots(v.Args[0]) {
			if root.Op == Address {
				all = append(all, root.Object)
			} else {
				all = append(all, root)
			}
		}
		return all
	}
	observed := map[any]bool{}
	for _, v := range k.Code {
		if v.Order != Relaxed && used[v] {
			for _, place := range places(v) {
				observed[place] = true
			}
		}
	}
	for _, v := range k.Code {
		if v.Order == Sequential && !slices.ContainsFunc(places(v), func(place any) bool { return observed[place] }) {
			v.Order = Relaxed
		}
	}
}
