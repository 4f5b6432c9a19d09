package decode

import (
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
)

// maxCode bounds a kernel with its calls inlined. It is several times what the
// compiler of Go kernels can write.
const maxCode = 1 << 23

// translator makes the code of one kernel.
type translator struct {
	*Module
	kernel *Kernel
	// frame is the call that is being inlined.
	*frame
	source *sourceCursor

	constantRegs map[uint64]Reg
	// shared has the registers of the module's constants and variables, by id.
	shared map[uint32][]Reg
	// addressed has the variables of functions that cannot live in registers,
	// because something other than a load or a store names them.
	addressed map[uint32]bool
	// labels has the place in the code of each label. Until link, a jump's Arg is a label.
	labels []uint32
	// fenced reports that the kernel has a memory fence.
	fenced bool
}

// Kernel decodes an entry point.
func (m *Module) Kernel(name string) (_ *Kernel, err error) {
	defer catch(&err)
	entry := m.functions[m.entries[name]]
	if entry == nil {
		return nil, fmt.Errorf("%w: the module has no kernel %s", devices.ErrNotFound, name)
	}
	// The first attempt finds the variables that need an address, and a second one gives it to them.
	addressed := map[uint32]bool{}
	for {
		before := len(addressed)
		k := m.translate(name, entry, addressed)
		if len(addressed) == before {
			k.Live = liveRegisters(k)
			return k, nil
		}
	}
}

func (m *Module) translate(name string, entry *function, addressed map[uint32]bool) *Kernel {
	k := &Kernel{
		Name: name, Registers: make([]uint64, firstFree), Mapped: m.source != nil, SubgroupSize: m.subgroupSize(name),
		Objects: []Object{{Name: "a null pointer"}}, Sites: []Site{{}},
	}
	t := &translator{
		Module: m, kernel: k, source: newSourceCursor(m.source, k),
		constantRegs: map[uint64]Reg{0: Zero}, shared: map[uint32][]Reg{}, addressed: addressed,
	}
	t.frame = newFrame(entry, nil)
	for _, param := range entry.params {
		t.declareParam(param.args[1])
	}
	t.body()
	t.link()
	if t.fenced {
		// OpenCL C 1.2 orders accesses with a fence beside an atomic that orders nothing.
		for i := range k.Atomics {
			k.Atomics[i].fence()
		}
	}
	return k
}

func (t *translator) newReg() Reg {
	t.kernel.Registers = append(t.kernel.Registers, 0)
	return Reg(len(t.kernel.Registers) - 1)
}

// newRegs returns registers for a value of the given type.
func (t *translator) newRegs(of *dataType) []Reg {
	regs := make([]Reg, len(of.leaves()))
	for i := range regs {
		regs[i] = t.newReg()
	}
	return regs
}

func (t *translator) emit(in Inst) {
	if len(t.kernel.Code) == maxCode {
		refuse("has more than %d instructions once its calls are inlined", maxCode)
	}
	t.kernel.Code = append(t.kernel.Code, in)
}

// compute emits an instruction, and returns the new register that it writes.
func (t *translator) compute(in Inst) Reg {
	in.Dst = t.newReg()
	t.emit(in)
	return in.Dst
}

// call computes f of up to three registers.
func (t *translator) call(f Func, operands ...Reg) Reg {
	var all [3]Reg
	copy(all[:], operands)
	t.kernel.Funcs = append(t.kernel.Funcs, f)
	return t.compute(Inst{Op: Call, A: all[0], B: all[1], C: all[2], Arg: uint32(len(t.kernel.Funcs) - 1)})
}

func (t *translator) move(to, from []Reg) {
	for i := range to {
		t.emit(Inst{Op: Move, Dst: to[i], A: from[i]})
	}
}

// snapshot returns a copy of registers that may change.
func (t *translator) snapshot(regs []Reg) []Reg {
	copies := make([]Reg, len(regs))
	for i, reg := range regs {
		copies[i] = t.compute(Inst{Op: Move, A: reg})
	}
	return copies
}

// define gives a result its value. A result that only renames others costs no
// instruction, unless a block that comes earlier in the module has used it.
func (t *translator) define(id uint32, regs []Reg) {
	if promised, ok := t.values[id]; ok {
		t.move(promised, regs)
		return
	}
	t.values[id] = regs
}

// value returns the registers of an operand. The caller does not change the list.
func (t *translator) value(id uint32) []Reg {
	if t.inRegisters[id] != nil {
		t.addressed[id] = true
		return []Reg{Zero} // This attempt is thrown away.
	}
	if regs, ok := t.values[id]; ok {
		return regs
	}
	if of := t.function.types[id]; of != nil {
		t.values[id] = t.newRegs(of)
		return t.values[id]
	}
	if t.shared[id] == nil {
		t.shared[id] = t.sharedValue(id)
	}
	return t.shared[id]
}

func (t *translator) sharedValue(id uint32) []Reg {
	if v, ok := t.variables[id]; ok {
		return []Reg{t.moduleVariable(id, v)}
	}
	in, ok := t.constants[id]
	if !ok {
		refuse("uses a function, a sampler or another such thing as a value")
	}
	return t.constantValue(in)
}

// scalar returns the register of an operand that is no composite.
func (t *translator) scalar(id uint32) Reg { return t.value(id)[0] }

// typeOf returns the type of an operand.
func (t *translator) typeOf(id uint32) *dataType {
	if of := t.function.types[id]; of != nil {
		return of
	}
	if v, ok := t.variables[id]; ok {
		return v.pointer
	}
	if in, ok := t.constants[id]; ok {
		return t.typeAt(in.args[0])
	}
	return t.typeAt(0)
}

// instruction translates anything but a label.
func (t *translator) instruction(in instruction) {
	switch in.op {
	case opFunction, opFunctionParameter, opNop, opLine, opNoLine, opLoopMerge, opSelectionMerge, opLifetimeStart, opLifetimeStop:
	case opBranch, opBranchConditional, opSwitch, opReturn, opReturnValue, opUnreachable:
		t.endBlock(in)
	case opControlBarrier:
		t.needGroupScope(in.args[0])
		t.emit(Inst{Op: Barrier})
	case opMemoryBarrier:
		t.fenced = true
	case opVariable:
		t.declareLocal(in)
	case opStore:
		t.store(in.args[0], t.value(in.args[1]))
	case opCopyMemory, opCopyMemorySized:
		t.copyMemory(in)
	case opAtomicStore:
		t.atomic(in.op, 0, in.args)
	default:
		if len(in.args) < 2 || t.Module.types[in.args[0]] == nil {
			refuseOpcode(in.op)
		}
		t.define(in.args[1], t.result(in.op, t.typeAt(in.args[0]), in.args[1], in.args[2:]))
	}
}

func refuseOpcode(op uint32) { refuse("has the instruction with opcode %d", op) }

// result translates an instruction whose result is id, of the given type.
func (t *translator) result(op uint32, of *dataType, id uint32, args []uint32) []Reg {
	switch op {
	case opUndef:
		return make([]Reg, len(of.leaves()))
	case opCopyObject, opPtrCastToGeneric, opGenericCastToPtr:
		return t.value(args[0])
	case opPhi:
		return t.snapshot(t.phiInput(id))
	case opFunctionCall:
		return t.inline(of, id, args[0], args[1:])
	case opLoad:
		return t.load(of, args[0])
	case opAccessChain, opInBoundsAccessChain:
		return []Reg{t.descend(t.scalar(args[0]), t.typeOf(args[0]).elem, args[1:])}
	case opPtrAccessChain, opInBoundsPtrAccessChain:
		elem := t.typeOf(args[0]).elem
		return []Reg{t.descend(t.index(t.scalar(args[0]), args[1], elem.size), elem, args[2:])}
	case opCompositeConstruct, opCompositeExtract, opCompositeInsert, opVectorShuffle:
		return t.rearrange(op, args)
	case opBitcast:
		return t.bitcast(of, args[0])
	case opGroupAny, opGroupAll:
		return []Reg{t.vote(op, args)}
	case opSubgroupShuffle:
		return t.eachComponent(of, args, t.shuffle)
	case opExtInst:
		return t.extended(of, args)
	}
	if op == opAtomicLoad || atomicUpdates[op] != nil {
		return []Reg{t.atomic(op, id, args)}
	}
	return t.eachComponent(of, args, t.scalarOperation(op, id, of.component(), args))
}

// eachComponent applies an operation on scalars to operands that may be vectors.
func (t *translator) eachComponent(of *dataType, args []uint32, apply func(operands []Reg) Reg) []Reg {
	regs := make([]Reg, len(of.leaves()))
	for i := range regs {
		operands := make([]Reg, len(args))
		for j, arg := range args {
			value := t.value(arg)
			operands[j] = value[min(i, len(value)-1)]
		}
		regs[i] = apply(operands)
	}
	return regs
}

// rearrange translates the instructions that only pick scalars from composites.
func (t *translator) rearrange(op uint32, args []uint32) (regs []Reg) {
	switch op {
	case opCompositeExtract:
		from, to := scalarsOf(t.typeOf(args[0]), args[1:])
		return t.value(args[0])[from:to]
	case opCompositeInsert:
		from, to := scalarsOf(t.typeOf(args[1]), args[2:])
		regs = slices.Clone(t.value(args[1]))
		copy(regs[from:to], t.value(args[0]))
	case opVectorShuffle:
		both := slices.Concat(t.value(args[0]), t.value(args[1]))
		for _, i := range args[2:] {
			// An index of all ones leaves the component undefined.
			regs = append(regs, both[min(int(i), len(both)-1)])
		}
	default:
		for _, part := range args {
			regs = append(regs, t.value(part)...)
		}
	}
	return regs
}

// scalarsOf returns the range of a composite's scalars that a path of indices leads to.
func scalarsOf(composite *dataType, path []uint32) (from, to int) {
	for _, i := range path {
		part, before := composite.member(int(i))
		from += before
		composite = part.dataType
	}
	return from, from + composite.scalars
}
