package fakedriver

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/hoist-gpu/hoist/internal/fusing"
)

// findFormLocked sets k's form, if it has one. A fused entry gets the form and the name of its kernel.
func (k *kernel) findFormLocked(d *Driver) {
	k.form = d.forms[k.name]
	if k.form == nil {
		k.name, k.fused = strings.CutSuffix(k.name, fusing.Suffix)
		k.form = d.forms[k.name]
	}
}

// wantedBytes returns the size of the arguments that k reads from a launch.
func (k *kernel) wantedBytes() int {
	if !k.fused {
		return k.form.argBytes
	}
	size := fusing.LocalAt
	for _, p := range k.form.params {
		if p.kind == localParam {
			size += fusing.Word
		}
	}
	return size
}

func (c *command) shift() uint32 { return binary.LittleEndian.Uint32(c.data[fusing.ShiftAt:]) }

// rows returns the number of a fused launch's rows, and zero for a plain one.
func (c *command) rows() int {
	if !c.kernel.fused {
		return 0
	}
	return int((c.groups[2]-1)>>c.shift()) + 1
}

// runRows runs a fused launch from its last row to its first. A GPU runs them in
// no order, and this one exposes a caller that relies on the order of the table.
func (c *command) runRows(m *Memory) error {
	f := c.kernel.form
	size := fusing.RowSize(f.argBytes / fusing.Word)
	addr := binary.LittleEndian.Uint64(c.data[fusing.TableAt:])
	if addr%fusing.RowAlign != 0 {
		panic(badAccess("a table that is not aligned"))
	}
	table := m.At(addr, c.rows()*size)
	for i := c.rows() - 1; i >= 0; i-- {
		row := table[i*size:]
		args := row[fusing.ArgsAt:][:f.argBytes]
		c.checkLocals(args)
		if err := f.run(args, c.groupsOf(row), c.size, m); err != nil {
			return err
		}
	}
	return nil
}

// groupsOf returns the counts of a row. A GPU would leave out the groups that the launch lacks.
func (c *command) groupsOf(row []byte) (groups [3]uint32) {
	for axis, most := range [3]uint32{c.groups[0], c.groups[1], 1 << c.shift()} {
		groups[axis] = binary.LittleEndian.Uint32(row[4*axis:])
		if groups[axis] == 0 || groups[axis] > most {
			panic(badAccess("a row whose grid is empty, or larger than the launch has room for"))
		}
	}
	return groups
}

// checkLocals compares the local memory that a row asks for with that of the launch, which is all that a GPU provides.
func (c *command) checkLocals(args []byte) {
	provided := c.data[fusing.LocalAt:]
	for _, p := range c.kernel.form.params {
		if p.kind != localParam {
			continue
		}
		if !bytes.Equal(args[p.offset:][:fusing.Word], provided[:fusing.Word]) {
			panic(badAccess("a row with other local memory than the launch has"))
		}
		provided = provided[fusing.Word:]
	}
}
