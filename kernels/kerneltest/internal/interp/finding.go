package interp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/report"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"
)

var verbs = [...]string{
	race.Write: "written", race.Read: "read", race.AtomicWrite: "changed atomically", race.AtomicRead: "read atomically",
}

// racing describes a use that has no order with an earlier access.
func (m *machine) racing(u *use, earlier *race.Conflict) error {
	group, local := position(uint64(earlier.Group()), m.Groups), position(uint64(earlier.Rank()), m.Size)
	scope := "within a group"
	if group != u.by.group.id {
		scope = "between groups"
	}
	return fmt.Errorf("race %s on %s\n%s\n%s", scope, u.object.nameByte(earlier.Offset),
		m.describe(earlier.Kind, earlier.Site(), group, local), m.describeUse(u))
}

// misuse describes a use of a byte that is not fit for it.
func (m *machine) misuse(u *use, at int, flaw string) error {
	return fmt.Errorf("%s %s\n%s", u.object.nameByte(at), flaw, m.describeUse(u))
}

// outOfBounds describes a use that does not lie within memory of the given size.
func (m *machine) outOfBounds(u *use, size int) error {
	switch o := u.object; {
	case size > 0 || o.region != nil:
		at := u.at
		if at >= 0 {
			// A wide access may start at an element that is still inside.
			at = max(at, size)
		}
		return m.misuse(u, at, fmt.Sprintf("is outside its allocation of %d bytes", size))
	case o.start == 0:
		return fmt.Errorf("a pointer is null, or far outside any allocation\n%s", m.describeUse(u))
	}
	return m.misuse(u, u.at, "is in no allocation")
}

// brokenAssumption returns the panic that the kernel would report if it had its checks.
func (m *machine) brokenAssumption(it *item, index uint32, x, y uint64) error {
	a := m.Kernel.Assumptions[index]
	reason := errors.New(a.Reason + report.Operands(a.Form, x, y))
	failure := &devices.PanicError{Value: reason, Stack: m.Kernel.Sites[a.Site].Stack}
	return fmt.Errorf("%s fails a check that a GPU leaves out: %w", m.nameActor(a.Site, it.group.id, it.local), failure)
}

func (m *machine) divergence(first, other *item) error {
	return fmt.Errorf("%s and %s do not come to the same barrier", m.nameItem(first), m.nameItem(other))
}

// partialShuffle describes a shuffle that one item waits at, and that another of its sub-group has not come to.
func (m *machine) partialShuffle(waiter, other *item) error {
	return fmt.Errorf("%s comes to a shuffle without %s, which is in its sub-group%s",
		m.nameItem(waiter), m.nameItem(other), m.shuffleLines(waiter))
}

func (m *machine) missingLane(it *item, lanes int) error {
	return fmt.Errorf("%s reads lane %d of a sub-group of %d items%s", m.nameItem(it), it.lane, lanes, m.shuffleLines(it))
}

// shuffleLines returns the lines that tell where an item waits, if they are known.
func (m *machine) shuffleLines(it *item) string {
	if place := m.place(m.Kernel.Code[it.next-1].Arg); place != "" {
		return "\n " + place
	}
	return ""
}

func (m *machine) describeUse(u *use) string {
	return m.describe(u.kind, u.site, u.by.group.id, u.by.local)
}

// describe returns the lines of a finding that tell of one access.
func (m *machine) describe(kind race.Kind, site uint32, group, local [3]uint32) string {
	return fmt.Sprintf("  %s by %s%s", verbs[kind], m.nameActor(site, group, local), m.place(site))
}

// place returns " at " and a site's lines, or "" if it has none.
func (m *machine) place(site uint32) string {
	stack := m.Kernel.Sites[site].Stack
	if stack == "" {
		return ""
	}
	return " at " + strings.ReplaceAll(stack, "\n", "\n    called from ")
}

// nameActor names an item, or its group if the item acts for that.
func (m *machine) nameActor(site uint32, group, local [3]uint32) string {
	if m.Kernel.Sites[site].Group {
		return report.NameGroup(group)
	}
	return report.NameItem(group, local, m.Size[0])
}

func (m *machine) nameItem(it *item) string { return report.NameItem(it.group.id, it.local, m.Size[0]) }

// nameByte names the element that holds the byte at an offset in the object's region.
func (o *object) nameByte(at int) string {
	name, offset := o.Name, at-o.start
	if o.Element > 0 {
		within := (offset%o.Element + o.Element) % o.Element
		name = nameElement(name, (offset-within)/o.Element)
		offset = within
	}
	if offset == 0 && (o.Element > 0 || o.Size > 0) {
		return name
	}
	return fmt.Sprintf("byte %d of %s", offset, name)
}

func nameElement(array string, index int) string {
	if strings.Contains(array, " ") {
		return fmt.Sprintf("element %d of %s", index, array)
	}
	return fmt.Sprintf("%s[%d]", array, index)
}
