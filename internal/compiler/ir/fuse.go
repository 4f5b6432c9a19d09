package ir

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/fusing"
)

// Fused returns the fused entry of a kernel that is final and does not print, as
// package fusing describes it. checked says that the last of its Params is the
// record of a failed check. The two kernels share no instruction.
func (k *Kernel) Fused(checked bool) *Kernel {
	k = k.WithoutAssumptions()
	f := &fuser{copies: map[*Value]*Value{}, pieces: map[int]*Value{}}
	f.Kernel = Kernel{Name: k.Name + fusing.Suffix, Names: map[*Value]Name{}, Group: k.Group, Registers: k.Registers, Passed: k.Passed}
	f.rowSize = fusing.RowSize(len(k.Params))
	if checked {
		f.record = k.Params[len(k.Params)-1]
	}
	f.table = f.AddParam(Global)
	f.shift = f.AddParam(I32)
	f.row = f.findRow()
	// The loads come before the branch, so that an item waits for memory once.
	for axis := range f.counts {
		f.counts[axis] = f.loadCount(axis)
	}
	f.loadParams(k)
	f.leaveIfOutside()
	f.copyCode(k.Code)
	f.removeUnused()
	return &f.Kernel
}

// fuser builds a fused entry.
type fuser struct {
	Builder
	table, shift, row *Value
	rowSize           int
	counts            [3]*Value
	// pieces has the load of each 16 bytes of the row, by their offset.
	pieces map[int]*Value
	// record is a Param of the plain kernel, or nil.
	record *Value
	// copies has what stands for each value of the plain kernel.
	copies map[*Value]*Value
}

// findRow returns the address of the group's row.
func (f *fuser) findRow() *Value {
	number := f.Op(Shr, I32, f.Ask(GroupID, 2, 0), f.shift)
	return f.Op(Offset, Global, f.table, f.Op(Mul, I64, f.Op(Convert, I64, number), Int(f.rowSize)))
}

// groupID returns that of the group within its row.
func (f *fuser) groupID(axis int) *Value {
	id := f.Ask(GroupID, axis, 0)
	if axis < 2 {
		return id
	}
	mask := f.Op(Sub, I32, f.Op(Shl, I32, Word(1), f.shift), Word(1))
	return f.Op(And, I32, id, mask)
}

// loadWord returns the 8 bytes at an offset in the row. It loads them together with their neighbours.
func (f *fuser) loadWord(at int) *Value {
	start := at &^ (fusing.RowAlign - 1)
	if f.pieces[start] == nil {
		args := []*Value{f.Op(Offset, Global, f.row, Int(start)), Constant(Global, 0)}
		f.pieces[start] = f.Emit(&Value{Op: LoadWide, Type: I64, Args: args, Size: fusing.Word, Bits: fusing.RowAlign / fusing.Word, Constant: true})
	}
	return f.Emit(&Value{Op: Part, Type: I64, Args: []*Value{f.pieces[start]}, Bits: uint64((at - start) / fusing.Word)})
}

func (f *fuser) loadCount(axis int) *Value {
	word := f.loadWord(axis / 2 * fusing.Word)
	if axis%2 == 1 {
		word = f.Op(Shr, I64, word, Word(32))
	}
	return f.Op(Convert, I32, word)
}

func offsetInRow(param *Value) int { return fusing.ArgsAt + int(param.Bits)*fusing.Word }

// loadParams finds what stands for each of the plain kernel's Params, but for the record.
func (f *fuser) loadParams(k *Kernel) {
	for _, p := range k.Params {
		if p.Type == Local {
			f.copies[p] = f.AddParam(Local)
			f.Names[f.copies[p]] = k.Names[p]
		} else if p != f.record {
			f.copies[p] = f.asType(f.loadWord(offsetInRow(p)), p.Type)
			f.copies[p].Max = p.Max
		}
	}
}

// asType returns the value that starts an I64.
func (f *fuser) asType(word *Value, t Type) *Value {
	switch t {
	case Global:
		return f.Op(Pointer, Global, word)
	case I32:
		return f.Op(Convert, I32, word)
	case F32:
		return f.Op(Bitcast, F32, f.Op(Convert, I32, word))
	case F64:
		return f.Op(Bitcast, F64, word)
	}
	return word
}

// loadRecord finds the row anew, so that no register is kept for what only a failure needs.
func (f *fuser) loadRecord() *Value {
	at := f.Op(Offset, Global, f.findRow(), Int(offsetInRow(f.record)))
	return f.asType(f.Emit(&Value{Op: Load, Type: I64, Args: []*Value{at}, Size: fusing.Word, Constant: true}), Global)
}

// leaveIfOutside ends a group that its row does not have. All its items go the same way.
func (f *fuser) leaveIfOutside() {
	inside := f.Op(Lt, Bool, f.groupID(0), f.counts[0])
	for axis := 1; axis < len(f.counts); axis++ {
		inside = f.Op(And, Bool, inside, f.Op(Lt, Bool, f.groupID(axis), f.counts[axis]))
	}
	run, leave := new(Label), new(Label)
	f.Branch(inside, run, leave)
	f.Mark(leave)
	f.Return()
	f.Mark(run)
}

// copyCode appends the plain kernel's code, in which each value comes before its uses.
func (f *fuser) copyCode(code []*Value) {
	for _, v := range code {
		f.region = v.Region
		if v.Op == Mark {
			// The block that last loaded the record may not be on the way here.
			delete(f.copies, f.record)
		}
		if slices.Contains(v.Args, f.record) && f.copies[f.record] == nil {
			f.copies[f.record] = f.loadRecord()
		}
		f.copies[v] = f.copyOf(v)
	}
}

// copyOf appends what stands for v. The loads keep their Constant, which is all that an emitter knows of a ReadOnly.
func (f *fuser) copyOf(v *Value) *Value {
	switch position, axis := Position(v.Bits/3), int(v.Bits%3); {
	case v.Op == Builtin && position == GroupID:
		return f.groupID(axis)
	case v.Op == Builtin && position == GroupCount:
		return f.counts[axis]
	}
	copied := *v
	copied.Origin = nil // Only kerneltest reads it, and that fuses nothing.
	copied.Args = slices.Clone(v.Args)
	for i, arg := range v.Args {
		if arg.Op != Const && arg.Op != Address {
			copied.Args[i] = f.copies[arg]
		}
	}
	f.Code = append(f.Code, &copied)
	return &copied
}
