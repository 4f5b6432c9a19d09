package decode

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels"
)

// The numbers in OpenCL.std of the loads and stores of vectors and of halves.
const (
	clLoadVector = 171 + iota
	clStoreVector
	clLoadHalf
	clLoadHalves
	clStoreHalf
	clStoreHalfRounded
	clStoreHalves
	clStoreHalvesRounded
)

const halfSize = 2

// vectorAccess translates one of those. A load takes an index and a pointer. A
// store takes its value before them, and may take a rounding mode after them.
func (t *translator) vectorAccess(result *dataType, number uint32, operands []uint32) []Reg {
	switch number {
	case clLoadVector:
		return t.loadRow(operands[1], operands[0], result.length, result.elem.size)
	case clStoreVector:
		t.storeRow(operands[2], operands[1], t.value(operands[0]), t.typeOf(operands[0]).elem.size)
		return nil
	case clLoadHalf, clLoadHalves:
		return t.callEach(fromHalf, t.loadRow(operands[1], operands[0], result.scalars, halfSize))
	}
	if len(operands) > 3 && operands[3] != roundToEven {
		refuse("stores a half that is not rounded to the nearest")
	}
	if t.typeOf(operands[0]).component().size != 4 {
		refuse("stores a double as a half")
	}
	t.storeRow(operands[2], operands[1], t.callEach(toHalf, t.value(operands[0])), halfSize)
	return nil
}

// loadRow reads one of an array of rows, each of n numbers of the given size.
// Each number is an access of its own, so that a finding names the one at fault.
func (t *translator) loadRow(base, index uint32, n, size int) []Reg {
	row := t.index(t.scalar(base), index, n*size)
	regs := make([]Reg, n)
	for i := range regs {
		regs[i] = t.compute(Inst{Op: Load, Size: uint8(size), Aligned: true, A: t.offset(row, i*size), Arg: t.source.site})
	}
	return regs
}

// storeRow is the reverse of loadRow.
func (t *translator) storeRow(base, index uint32, regs []Reg, size int) {
	row := t.index(t.scalar(base), index, len(regs)*size)
	for i, reg := range regs {
		t.emit(Inst{Op: Store, Size: uint8(size), Aligned: true, A: t.offset(row, i*size), B: reg, Arg: t.source.site})
	}
}

func (t *translator) callEach(f Func, regs []Reg) []Reg {
	results := make([]Reg, len(regs))
	for i, reg := range regs {
		results[i] = t.call(f, reg)
	}
	return results
}

func fromHalf(bits, _, _ uint64) uint64 {
	return uint64(math.Float32bits(kernels.Float16FromBits(uint16(bits)).Float32()))
}

func toHalf(bits, _, _ uint64) uint64 {
	return uint64(kernels.ToFloat16(math.Float32frombits(uint32(bits))).Bits())
}
