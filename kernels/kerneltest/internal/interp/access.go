package interp

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"
)

// use is an access to memory that is being checked.
type use struct {
	by   *item
	kind race.Kind
	site uint32

	// locate sets the rest.
	object *object
	// at is the offset of bytes in the object's region.
	at    int
	bytes []byte
}

// access runs an instruction that has to do with memory. It returns the result, if that has one.
func (m *machine) access(it *item, in *decode.Inst, a, b uint64) uint64 {
	switch in.Op {
	case decode.Load:
		u := use{by: it, kind: race.Read, site: in.Arg}
		if m.locate(&u, a, int(in.Size)) && (!in.Aligned || m.checkAligned(&u, "a vector")) && m.checkOrder(&u) && m.checkWritten(&u) {
			return readBits(u.bytes)
		}
	case decode.Store:
		u := use{by: it, kind: race.Write, site: in.Arg}
		if m.locate(&u, a, int(in.Size)) && (!in.Aligned || m.checkAligned(&u, "a vector")) && m.checkOrder(&u) {
			writeBits(u.bytes, b)
			u.markWritten()
		}
	case decode.Copy:
		m.copyBytes(it, in.Arg, a, b, m.registers[in.C])
	case decode.Update:
		return m.update(it, &m.Kernel.Atomics[in.Arg], a, b, m.registers[in.C])
	case decode.ToAddress:
		return it.group.addressOf(a)
	case decode.FromAddress:
		return m.pointerTo(it.group, a)
	default:
		m.finding = fmt.Errorf("%s came to code that its compiler took to be unreachable", m.nameItem(it))
	}
	return 0
}

// locate finds the memory of a use. Like the checks, it reports false if it has made a finding.
func (m *machine) locate(u *use, pointer uint64, size int) bool {
	index, offset := decode.Split(pointer)
	objects := u.by.group.objects
	if index >= len(objects) {
		index = 0
	}
	o := &objects[index]
	u.object = o
	u.at = o.start + offset
	var whole []byte
	if o.region != nil {
		whole = o.region.Data
	} else if o.Class == decode.ItemVariable {
		whole = u.by.own[o.At:][:o.Size]
	}
	if u.at < 0 || u.at > len(whole)-size {
		m.finding = m.outOfBounds(u, len(whole))
		return false
	}
	u.bytes = whole[u.at:][:size]
	if u.kind == race.Write {
		return m.checkWritable(u)
	}
	return true
}

func (m *machine) checkWritable(u *use) bool {
	if r := u.object.region; r != nil && r.ReadOnly {
		m.finding = m.misuse(u, u.at, "is a constant")
		return false
	}
	return true
}

func (m *machine) checkAligned(u *use, purpose string) bool {
	if u.at%len(u.bytes) != 0 {
		m.finding = m.misuse(u, u.at, "is not aligned for "+purpose)
		return false
	}
	return true
}

func (m *machine) checkOrder(u *use) bool {
	if u.object.history == nil {
		return true
	}
	return m.checkConflict(u, m.races.Access(u.object.history, &u.by.order, u.kind, u.at, len(u.bytes), u.site))
}

func (m *machine) checkConflict(u *use, earlier *race.Conflict) bool {
	if earlier != nil {
		m.finding = m.racing(u, earlier)
	}
	return earlier == nil
}

// allWritten is how a region marks eight bytes that have been written.
const allWritten = 0x0101010101010101

// checkWritten takes the use of a number.
func (m *machine) checkWritten(u *use) bool {
	o, size := u.object, len(u.bytes)
	if o.history == nil || o.region.written == nil {
		return true
	}
	marks := readBits(o.region.written[u.at:][:size])
	// Other compilers than Hoist's load a small struct as one number, with its padding.
	if marks == allWritten>>(64-8*size) || marks != 0 && !m.Kernel.Mapped {
		return true
	}
	m.finding = m.misuse(u, o.region.firstUnwritten(u.at, size), "was never written")
	return false
}

// markWritten takes the use of a number. It stores nothing if that would change
// nothing, since launches on other streams may use an atomic at the same time.
func (u *use) markWritten() {
	r := u.object.region
	if r == nil || r.written == nil {
		return
	}
	marks := r.written[u.at:][:len(u.bytes)]
	if readBits(marks) != allWritten>>(64-8*len(marks)) {
		writeBits(marks, allWritten)
	}
}

// copyBytes is like a copy that a stream makes: bytes that had not been written stay so.
func (m *machine) copyBytes(it *item, site uint32, to, from, size uint64) {
	n := int(min(size, MaxRegion+1))
	src, dst := use{by: it, kind: race.Read, site: site}, use{by: it, kind: race.Write, site: site}
	allowed := n > 0 && m.locate(&src, from, n) && m.locate(&dst, to, n) && m.checkOrder(&src) && m.checkOrder(&dst)
	if !allowed {
		return
	}
	copy(dst.bytes, src.bytes)
	switch {
	case dst.object.region == nil:
	case src.object.region == nil:
		dst.object.region.markWritten(dst.at, n)
	default:
		copyWritten(dst.object.region, dst.at, src.object.region, src.at, n)
	}
}

// unshared marks the address of memory that belongs to a group or an item. The rest of it is a pointer.
const unshared = 1 << 63

// addressOf returns the number that a kernel sees for a pointer.
func (g *group) addressOf(pointer uint64) uint64 {
	index, offset := decode.Split(pointer)
	if index >= len(g.objects) {
		return pointer
	}
	switch o := &g.objects[index]; {
	case isOfGroup(o) || o.Class == decode.ItemVariable:
		return unshared | pointer
	case o.region == nil:
		return uint64(o.start + offset)
	default:
		return o.region.Address + uint64(o.start+offset)
	}
}

var errTooManyRegions = errors.New("it follows addresses into more allocations than kerneltest can tell apart")

// pointerTo undoes addressOf, but for the name of what the pointer leads to.
func (m *machine) pointerTo(g *group, address uint64) uint64 {
	if address == 0 || address&unshared != 0 {
		return address &^ unshared
	}
	offset := address % (1 << regionBits)
	base := address - offset
	index, ok := g.reached[base]
	if !ok {
		if len(g.objects) == decode.MaxObjects-1 {
			m.finding = errTooManyRegions
			return 0
		}
		if g.reached == nil {
			g.reached = map[uint64]int{}
		}
		index = len(g.objects)
		g.reached[base] = index
		g.objects = append(g.objects, object{Object: decode.Object{Name: fmt.Sprintf("the memory at %#x", base)}})
		m.attachAddress(&g.objects[index], base)
	}
	return decode.PointerTo(index) + offset
}

// readBits returns the number in 1, 2, 4 or 8 bytes.
func readBits(from []byte) uint64 {
	switch len(from) {
	case 1:
		return uint64(from[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(from))
	case 4:
		return uint64(binary.LittleEndian.Uint32(from))
	}
	return binary.LittleEndian.Uint64(from)
}

// writeBits stores the low 1, 2, 4 or 8 bytes of a number.
func writeBits(to []byte, bits uint64) {
	switch len(to) {
	case 1:
		to[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(to, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(to, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(to, bits)
	}
}
