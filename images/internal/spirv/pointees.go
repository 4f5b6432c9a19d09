package spirv

// Pointees tells what pointers point to, judging by how the code uses them.
//
// Each use makes a claim about its pointer. Claims then travel back through casts,
// address arithmetic, variables and calls, to every pointer that it may come from.
// What is claimed of one pointer can change only a few times, so the work grows
// in step with the module.
type Pointees struct {
	claims map[uint32]claim
}

// Of returns the type of the number, vector or struct that a pointer is used for. It
// reports false if the uses disagree, prove nothing, or cannot all be seen.
func (p *Pointees) Of(pointer uint32) (typeID uint32, ok bool) {
	c := p.claims[pointer]
	return c.whole, c.proven && !c.open
}

// A claim is what some uses say of the memory behind a pointer. The zero claim says nothing.
type claim struct {
	// elem is the type of a number or a struct, and op is its opcode. Only a number has a width.
	elem, op, width uint32
	// whole is the type of vector that all the uses have, or else elem.
	whole uint32
	// proven is false while the uses may be mere copies of something else.
	proven bool
	// open says that the memory may hold anything, whatever else is claimed.
	open bool
}

var anything = claim{open: true}

// and returns what two claims say together.
func (c claim) and(d claim) claim {
	switch {
	case c == claim{}:
		return d
	case d == claim{}:
		return c
	case c.open || d.open || c.op != d.op || c.width != d.width:
		return anything
	case c.op == OpTypeStruct && c.elem != d.elem:
		return anything
	}
	if c.whole != d.whole {
		c.whole = c.elem
	}
	c.proven = c.proven || d.proven
	return c
}

func (c claim) isBytes() bool { return c.op == OpTypeInt && c.width == 8 }

// FindPointees reads all of the module's code.
func (m *Module) FindPointees() *Pointees {
	u := newUses(m)
	for in := range m.All() {
		u.read(in)
	}
	for _, a := range u.accesses {
		u.claims[a.pointer] = u.claims[a.pointer].and(a.claim)
	}
	spread(u.claims, u.sources)
	u.joinThroughMemory()
	for _, a := range u.accesses {
		c := a.claim
		c.proven = c.op != OpTypeInt || u.integers.areNumbers(a.pointer)
		u.claims[a.pointer] = u.claims[a.pointer].and(c)
	}
	spread(u.claims, u.sources)
	return &Pointees{u.claims}
}

// joinThroughMemory makes one set of all the integers in an array of them, so that
// one which is only copied to a tile is a number if the tile's elements are.
// In those sets, a pointer stands for what it points to.
func (u *uses) joinThroughMemory() {
	holdsIntegers := func(pointer uint32) bool { return u.claims[pointer].op == OpTypeInt }
	for _, a := range u.accesses {
		if holdsIntegers(a.pointer) {
			u.integers.join(a.value, a.pointer)
		}
	}
	for id, sources := range u.sources {
		for _, source := range sources {
			if holdsIntegers(id) && holdsIntegers(source) {
				u.integers.join(source, id)
			}
		}
	}
}

// spread adds the claim of each id to those of its sources, until nothing changes.
func spread(claims map[uint32]claim, sources map[uint32][]uint32) {
	var pending []uint32
	for id := range sources {
		pending = append(pending, id)
	}
	for len(pending) > 0 {
		id := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, source := range sources[id] {
			if both := claims[source].and(claims[id]); both != claims[source] {
				claims[source] = both
				pending = append(pending, source)
			}
		}
	}
}
