package ir

import "fmt"

// Kind is a set of kinds of region.
type Kind uint8

// The kinds. Outside Items, Leader and Shared, all of a group's items run the
// same instructions with the same values.
const (
	// Loop starts with the only Mark that its instructions may jump back to.
	Loop Kind = 1 << iota
	// Conditional is an if or a switch, with its conditions.
	Conditional
	// Items is the body of an item loop.
	Items
	// Leader is what the group's first item does for all.
	Leader
	// Shared is work of the group that its items divide among them.
	Shared
	// Failure runs only once a check has failed. Its accesses order nothing.
	Failure
	// Print adds to the log. Its atomics order nothing.
	Print
	// Zeroing gives a variable in memory its first value.
	Zeroing
)

// Region is a run of instructions that is entered only at its start. Regions
// nest, and nil is the whole kernel.
type Region struct {
	Kind   Kind
	Parent *Region
	// around has the kinds of this region and of all those around it.
	around Kind
}

// In reports whether r, or a region around it, has any of the kinds.
func (r *Region) In(kinds Kind) bool { return r != nil && r.around&kinds != 0 }

// Around returns the innermost region that has any of the kinds, from r outwards, or nil.
func (r *Region) Around(kinds Kind) *Region {
	for r != nil && r.Kind&kinds == 0 {
		r = r.Parent
	}
	return r
}

// Contains reports whether inner is r, or inside it.
func (r *Region) Contains(inner *Region) bool {
	for inner != r && inner != nil {
		inner = inner.Parent
	}
	return inner == r
}

// Region returns the one that is being built.
func (b *Builder) Region() *Region { return b.region }

// Within puts what build appends into a new region.
func (b *Builder) Within(kind Kind, build func()) {
	r := &Region{Kind: kind, Parent: b.region, around: kind}
	if r.Parent != nil {
		r.around |= r.Parent.around
	}
	b.region = r
	build()
	b.region = r.Parent
}

// verify finds what would make a device hang, or an analysis wrong.
func (k *Kernel) verify(u *Uniformity) error {
	marks := k.marks()
	for i, v := range k.Code {
		if v.Op == Barrier && u.Diverged(i) {
			return fmt.Errorf("only some items may reach the barrier at %d", i)
		}
		if v.Op.Has(Exchanges) && u.Diverged(i) {
			return fmt.Errorf("only some items may reach the exchange at %d", i)
		}
		if !v.Op.Has(Leaves) {
			continue
		}
		for _, l := range v.Labels {
			at, placed := marks[l]
			if !placed {
				return fmt.Errorf("the jump at %d leads nowhere", i)
			}
			to := k.Code[at].Region
			switch {
			case at < i && (to == nil || to.Kind != Loop || !to.Contains(v.Region)):
				return fmt.Errorf("the jump at %d goes back, and to no loop around it", i)
			case !to.Contains(v.Region) && to.Contains(k.Code[at-1].Region):
				return fmt.Errorf("the jump at %d enters the middle of a region", i)
			}
		}
	}
	return nil
}
