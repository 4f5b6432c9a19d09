package ir

import "slices"

// ViewWrite is a write that may come between a View and a Load through it.
type ViewWrite struct {
	View, Write *Value
	// Text and Written are the Params or Addresses that the two may start from.
	Text, Written *Value
}

// WritesDuringViews lists those that are in the space of their view. No View may
// be used after the iteration that made it.
func (k *Kernel) WritesDuringViews() (writes []ViewWrite) {
	sources := k.pointerSources()
	for at, view := range k.Code {
		if view.Op != View {
			continue
		}
		for _, v := range k.Code[at:k.endOfUse(at, sources)] {
			if !v.Op.Has(Writes) || v.Args[0].Type != view.Type || v.Region.In(Failure|Print) {
				continue
			}
			for _, text := range sources.roots(view) {
				for _, written := range sources.roots(v.Args[0]) {
					writes = append(writes, ViewWrite{view, v, text, written})
				}
			}
		}
	}
	return writes
}

// endOfUse returns the position after the last Load through the View at the given
// one, or after the loop or item loop that repeats that Load and not the View.
func (k *Kernel) endOfUse(at int, sources pointerSources) int {
	view, end := k.Code[at], at
	var repeated *Region
	for i := at; i < len(k.Code); i++ {
		v := k.Code[i]
		if repeated != nil && repeated.Contains(v.Region) {
			end = i + 1
		}
		if v.Op != Load || !slices.Contains(sources.of(v.Args[0]), view) {
			continue
		}
		end = i + 1
		for r := v.Region; !r.Contains(view.Region); r = r.Parent {
			if r.Kind&(Loop|Items) != 0 {
				repeated = r
			}
		}
	}
	return end
}
