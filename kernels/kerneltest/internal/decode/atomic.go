package decode

import "github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"

// atomicUpdates returns the new value of each atomic that stores. The old value
// and the operand are extended with zeros, and spare is as in an Inst.
var atomicUpdates = map[uint32]func(old, v uint64, spare uint8) uint64{
	opAtomicStore:               func(_, v uint64, _ uint8) uint64 { return v },
	opAtomicExchange:            func(_, v uint64, _ uint8) uint64 { return v },
	opAtomicCompareExchange:     func(_, v uint64, _ uint8) uint64 { return v },
	opAtomicCompareExchangeWeak: func(_, v uint64, _ uint8) uint64 { return v },
	opAtomicIIncrement:          func(old, _ uint64, _ uint8) uint64 { return old + 1 },
	opAtomicIDecrement:          func(old, _ uint64, _ uint8) uint64 { return old - 1 },
	opAtomicIAdd:                func(old, v uint64, _ uint8) uint64 { return old + v },
	opAtomicISub:                func(old, v uint64, _ uint8) uint64 { return old - v },
	opAtomicAnd:                 func(old, v uint64, _ uint8) uint64 { return old & v },
	opAtomicOr:                  func(old, v uint64, _ uint8) uint64 { return old | v },
	opAtomicXor:                 func(old, v uint64, _ uint8) uint64 { return old ^ v },
	opAtomicUMin:                unsignedMin,
	opAtomicUMax:                unsignedMax,
	opAtomicSMin:                signedMin,
	opAtomicSMax:                signedMax,
}

// atomic translates an atomic access, whose result is id, or zero if it has
// none. args are a pointer, a scope, the semantics, and what the operation takes.
func (t *translator) atomic(op, id uint32, args []uint32) Reg {
	a := Atomic{
		Compares:   op == opAtomicCompareExchange || op == opAtomicCompareExchangeWeak,
		Overwrites: op == opAtomicStore || op == opAtomicExchange && !t.function.used[id],
		Order:      t.order(args[2]),
	}
	operands := args[3:]
	if a.Compares {
		a.FailureOrder = t.order(operands[0])
		operands = operands[1:]
	}
	if op == opAtomicStore {
		// It reads nothing, so it acquires nothing, even if it is sequentially consistent.
		a.Order = a.Order&race.Release | race.Replace
	}
	old := t.update(op, a, t.scalar(args[0]), t.typeOf(args[0]).elem, operands)
	t.pauseAfter(op, id)
	return old
}

// pauseAfter lets others run once an item has drawn a number from a counter.
// Otherwise the first item would take all the work that the counter hands out,
// and all that it did would come before the next item's turn, which hides races.
func (t *translator) pauseAfter(op, id uint32) {
	counts := op == opAtomicIAdd || op == opAtomicISub || op == opAtomicIIncrement || op == opAtomicIDecrement
	if counts && t.function.used[id] {
		t.emit(Inst{Op: Pause})
	}
}

// update completes a, and emits it for a pointer to the given type.
func (t *translator) update(op uint32, a Atomic, place Reg, of *dataType, operands []uint32) Reg {
	if of.size != 4 && of.size != 8 {
		refuse("has an atomic of %d bytes", of.size)
	}
	a.Site = t.source.site
	a.Size = of.size
	in := Inst{Op: Update, A: place, Arg: uint32(len(t.kernel.Atomics))}
	if len(operands) > 0 {
		in.B = t.scalar(operands[0])
	}
	if a.Compares {
		in.C = t.scalar(operands[1])
	}
	// The compiler of Go kernels writes a load as an or with zero.
	loads := op == opAtomicLoad || op == opAtomicOr && in.B == Zero
	if !loads {
		a.Next = integerFunc(of, atomicUpdates[op])
	}
	t.kernel.Atomics = append(t.kernel.Atomics, a)
	return t.compute(in)
}

// order returns what the semantics of an atomic ask for. Those that are not constant may ask for anything.
func (t *translator) order(semantics uint32) (order race.Order) {
	bits, constant := t.known(t.scalar(semantics))
	if !constant || bits&semanticsAcquiring != 0 {
		order |= race.Acquire
	}
	if !constant || bits&semanticsReleasing != 0 {
		order |= race.Release
	}
	return order
}

// fence gives a the strongest order that it can have.
func (a *Atomic) fence() {
	a.Order |= race.Release
	if a.Order&race.Replace == 0 {
		a.Order |= race.Acquire
	}
	a.FailureOrder = race.Acquire
}
