package lower

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxNesting bounds a chain of references that a loop adds to.
const maxNesting = 6

// cell keeps a leaf in registers.
//
// A read of a reference sees the choices that have been stored so far. In a
// loop, a later store can reach the read too. Then the next attempt gives the
// cell that choice from the start.
type cell struct {
	slot slot
	reg  *ir.Var
	life *lifetime
	// setAt is the length of the code after the last store.
	setAt int

	held    []*held
	history *history
	// born counts the loops that had begun when it was made. readIn is the
	// outermost of those since then in which it was read.
	born   int
	readIn *rolledLoop
	// perItem is set for one of a kernels.ItemVar.
	perItem bool
}

// held keeps one of a cell's choices.
type held struct {
	*shape
	cells []*cell
	// life is the shortest that it has had.
	life *lifetime
}

// history is what attempts have found to be stored in a cell after a read.
type history struct {
	shapes []*shape
	// variables stands for the shapes that point to registers, which each attempt makes anew.
	variables []earlierVariable
	// shortLived has the shapes that then had a shorter life than before.
	shortLived []*shape
	parts      map[historyKey]*history
	nesting    int
}

// earlierVariable is a leaf of a variable that was made before a loop.
type earlierVariable struct {
	origin origin
	// age counts the later ones of that origin.
	age, first int
}

type historyKey struct {
	*shape
	index int
}

// part returns the history of one of a shape's parts. That of a variable's leaf has no shape.
func (h *history) part(s *shape, index int) *history {
	if h == nil {
		return nil
	}
	if h.parts == nil {
		h.parts = map[historyKey]*history{}
	}
	key := historyKey{s, index}
	if h.parts[key] == nil {
		h.parts[key] = &history{nesting: h.nesting + 1}
	}
	return h.parts[key]
}

// newCells takes a nil history for cells that no loop reads.
func (l *lowerer) newCells(slots []slot, life *lifetime, h *history) []*cell {
	return l.cellsOf(&cell{life: life, history: h, born: l.begun}, nil, slots)
}

// cellsOf returns cells for the parts of a shape that whole holds.
func (l *lowerer) cellsOf(whole *cell, s *shape, slots []slot) []*cell {
	cells := make([]*cell, len(slots))
	for i, slot := range slots {
		c := &cell{slot: slot, reg: l.NewVar(slot.irType()), life: whole.life, born: whole.born, perItem: whole.perItem}
		c.reg.PerItem = c.perItem
		cells[i] = c
		if !slot.isReference() || whole.history == nil {
			continue
		}
		c.history = whole.history.part(s, i)
		for _, known := range c.history.shapes {
			// A variable that has since got a home has other shapes now.
			if known.form != toUnchanging || l.habitsOf(known.origin).home == nowhere {
				l.hold(c, known)
			}
		}
	}
	return cells
}

func (l *lowerer) hold(c *cell, s *shape) *held {
	h := &held{shape: s, cells: l.cellsOf(c, s, s.slots)}
	if c.history != nil && slices.Contains(c.history.shortLived, s) {
		h.life = c.life
	}
	c.held = append(c.held, h)
	return h
}

func (l *lowerer) getCells(cells []*cell) value {
	out := make(value, len(cells))
	for i, c := range cells {
		out[i] = l.getCell(c)
	}
	return out
}

func (l *lowerer) getCell(c *cell) leaf {
	x := leaf{v: l.GetUpTo(c.reg, c.slot.most())}
	if c.life != fleeting {
		l.lastSet = max(l.lastSet, c.setAt)
	}
	if !c.slot.isReference() {
		return x
	}
	if x.v.Op != ir.Const && !c.readIn.isOpen() {
		c.readIn = l.outermostLoopSince(c.born)
		l.holdEarlierVariables(c)
	}
	for _, h := range c.held {
		if x.v.Op != ir.Const || x.v.Is(uint64(h.tag)) {
			x.choices = append(x.choices, choice{h.shape, l.getCells(h.cells), h.life})
		}
	}
	if len(x.choices) == 1 {
		return x.choices[0].leaf()
	}
	return x
}

func (l *lowerer) setCells(cells []*cell, to value) {
	if !l.Reachable() {
		return
	}
	for i, x := range to {
		l.Set(cells[i].reg, x.v)
		cells[i].setAt = len(l.Code)
		for _, c := range x.choices {
			l.setChoice(cells[i], c)
		}
	}
}

func (l *lowerer) setChoice(c *cell, to choice) {
	switch {
	case !to.life.endsBefore(c.life):
	case c.perItem && l.items != nil && to.life == l.items.life:
		l.refuse("this would keep a pointer that lasts only for the item's turn")
	case l.items == nil && to.of != nil && to.of.inItem:
		l.refuse("a variable of PerItem cannot outlive the loop iteration that makes it: call PerItem before the loop, once for each")
	default:
		l.refuseOutliving()
	}
	late := c.readIn.isOpen()
	i := slices.IndexFunc(c.held, func(h *held) bool { return h.shape == to.shape })
	if i < 0 {
		if late {
			l.foresee(c, to.shape)
		}
		i = len(c.held)
		l.hold(c, to.shape)
	}
	h := c.held[i]
	if to.life.endsBefore(h.life) {
		h.life = to.life
		if late && h.lasts() {
			c.history.shortLived = append(c.history.shortLived, h.shape)
			l.learn()
		}
	}
	l.setCells(h.cells, to.parts)
}

// foresee has the next attempt give c a shape from the start.
func (l *lowerer) foresee(c *cell, s *shape) {
	switch {
	case c.history.nesting > maxNesting:
		l.refuse("this loop builds a chain of pointers or functions, which takes heap allocation")
	case s.lasts():
		c.history.shapes = append(c.history.shapes, s)
		l.learn()
	case s.of != nil && plain(s.of.typ):
		l.move(s.of.origin, inMemory, "is pointed to by a pointer that a loop changes")
	case s.of != nil:
		earlier := l.madeBefore(s.of.origin, c.readIn)
		known := earlierVariable{s.of.origin, len(earlier) - 1 - slices.Index(earlier, s.of), s.first}
		if !slices.Contains(c.history.variables, known) {
			c.history.variables = append(c.history.variables, known)
			l.learn()
		} else if !l.stale {
			l.refuse("this loop builds a chain of pointers or functions, which takes heap allocation")
		}
	default:
		l.refuse("a loop cannot change which loop's body this function is")
	}
}

func (l *lowerer) madeBefore(o origin, loop *rolledLoop) []*variable {
	return slices.DeleteFunc(slices.Clone(l.registered[o]), func(v *variable) bool { return v.born > loop.number })
}

// holdEarlierVariables gives c the pointers to registers that its loop will store in it.
func (l *lowerer) holdEarlierVariables(c *cell) {
	if c.readIn == nil || c.history == nil {
		return
	}
	for _, known := range c.history.variables {
		earlier := l.madeBefore(known.origin, c.readIn)
		if known.age >= len(earlier) {
			continue
		}
		v := earlier[len(earlier)-1-known.age]
		s := l.reference(identity{form: toRegisters, of: v, first: known.first}, nil, nil, nil).choices[0].shape
		if !slices.ContainsFunc(c.held, func(h *held) bool { return h.shape == s }) {
			l.hold(c, s).life = v.life
		}
	}
}
