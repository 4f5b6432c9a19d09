package interp

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
)

// execute runs the item whose registers the machine has. When it returns, the
// item has finished, waits or gives way, or else there is a finding.
func (m *machine) execute(it *item) {
	code, r, next := m.Kernel.Code, m.registers, it.next
	for {
		in := &code[next]
		next++
		a, b := r[in.A], r[in.B]
		// The mask tells Go's compiler that no shift is wider than a register.
		spare := in.Spare & 63
		var result uint64
		switch in.Op {
		case decode.Move:
			result = a
		case decode.Select:
			result = b
			if a == 0 {
				result = r[in.C]
			}
		case decode.Add:
			result = (a + b) << spare >> spare
		case decode.Sub:
			result = (a - b) << spare >> spare
		case decode.Mul:
			result = (a * b) << spare >> spare
		case decode.And:
			result = a & b
		case decode.Or:
			result = a | b
		case decode.Xor:
			result = a ^ b
		case decode.ShiftLeft:
			result = a << count(b, spare) << spare >> spare
		case decode.ShiftRight:
			result = a >> count(b, spare)
		case decode.ShiftRightSigned:
			result = uint64(int64(a<<spare)>>count(b, spare)) >> spare
		case decode.Extend:
			result = uint64(int64(a<<spare) >> spare)
		case decode.Equal:
			result = truth(a == b)
		case decode.NotEqual:
			result = truth(a != b)
		case decode.Less:
			result = truth(a < b)
		case decode.LessEqual:
			result = truth(a <= b)
		case decode.LessSigned:
			result = truth(int64(a<<spare) < int64(b<<spare))
		case decode.LessEqualSigned:
			result = truth(int64(a<<spare) <= int64(b<<spare))
		case decode.Add32:
			result = uint64(math.Float32bits(single(a) + single(b)))
		case decode.Sub32:
			result = uint64(math.Float32bits(single(a) - single(b)))
		case decode.Mul32:
			result = uint64(math.Float32bits(single(a) * single(b)))
		case decode.Add64:
			result = math.Float64bits(math.Float64frombits(a) + math.Float64frombits(b))
		case decode.Sub64:
			result = math.Float64bits(math.Float64frombits(a) - math.Float64frombits(b))
		case decode.Mul64:
			result = math.Float64bits(math.Float64frombits(a) * math.Float64frombits(b))
		case decode.Call:
			result = m.Kernel.Funcs[in.Arg](a, b, r[in.C])
		case decode.Index:
			result = a + uint64(int64(b<<spare)>>spare)*uint64(in.Arg)

		case decode.Jump, decode.JumpIf, decode.JumpUnless:
			if in.Op != decode.Jump && (a != 0) != (in.Op == decode.JumpIf) {
				continue
			}
			if in.Arg < next {
				it.fuel--
				if it.fuel < 0 {
					it.next = in.Arg
					return
				}
			}
			next = in.Arg
			continue
		case decode.Pause:
			it.next = next
			return
		case decode.Barrier, decode.Vote:
			it.state = waiting
			it.next = next
			it.offer = a
			return
		case decode.Shuffle:
			it.state = shuffling
			it.next = next
			it.offer = a
			it.lane = b
			return
		case decode.Return:
			it.state = finished
			return
		case decode.Assume:
			if a == 0 {
				m.finding = m.brokenAssumption(it, in.Arg, b, r[in.C])
				return
			}
			continue
		default:
			result = m.access(it, in, a, b)
			if m.finding != nil {
				return
			}
			if in.Dst == decode.Zero {
				continue
			}
		}
		r[in.Dst] = result
	}
}

// count returns a shift's count modulo the width of its operand. SPIR-V leaves
// a larger one undefined, and Intel's GPUs do this, which differs from Go.
func count(n uint64, spare uint8) uint64 { return n & uint64(63-spare) & 63 }

func single(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}
