package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxDelayedLoads bounds the registers that wait with their addresses.
const maxDelayedLoads = 8

// scheduler moves checks ahead of the loads and arithmetic before them. A GPU
// does not start a load beyond a branch, so loads with checks between them would
// each wait for the last one's result.
type scheduler struct {
	code []*ir.Value
	// delayed has instructions that have no effect yet, in their order.
	delayed []*ir.Value
	waiting map[*ir.Value]bool
	loads   int
}

func checkFirst(k *ir.Kernel) {
	jumps := map[*ir.Label]int{}
	for _, v := range k.Code {
		if v.Op.Has(ir.Leaves) {
			for _, l := range v.Labels {
				jumps[l]++
			}
		}
	}
	s := &scheduler{waiting: map[*ir.Value]bool{}}
	for rest := k.Code; len(rest) > 0; {
		v := rest[0]
		if s.loads == maxDelayedLoads {
			s.flush()
		}
		n := passage(rest, jumps)
		switch {
		case n > 0:
			for _, inner := range rest[:n] {
				s.need(inner.Args...)
			}
			s.code = append(s.code, rest[:n]...)
		case v.Op.Has(ir.Removable) && !v.Op.Has(ir.Exchanges):
			s.delay(v)
		default:
			s.flush()
			s.code = append(s.code, v)
		}
		rest = rest[max(n, 1):]
	}
	k.Code = s.code
}

// passage returns the length of a check, up to the label where the code goes
// on. It returns 0 if code does not start with one.
func passage(code []*ir.Value, jumps map[*ir.Label]int) int {
	v := code[0]
	if v.Op != ir.Branch || jumps[v.Labels[0]] != 1 || code[1].Labels[0] != v.Labels[1] || !code[1].Region.In(ir.Failure) {
		return 0
	}
	end := slices.IndexFunc(code, func(v *ir.Value) bool { return v.Op == ir.Mark && !v.Region.In(ir.Failure) })
	if end < 0 || code[end].Labels[0] != v.Labels[0] {
		return 0
	}
	return end + 1
}

func (s *scheduler) delay(v *ir.Value) {
	s.delayed = append(s.delayed, v)
	s.waiting[v] = true
	if v.Op.Has(ir.Reads) {
		s.loads++
	}
}

// need places those of the values that are waiting, after what they depend on.
func (s *scheduler) need(values ...*ir.Value) {
	for _, v := range values {
		if !s.waiting[v] {
			continue
		}
		delete(s.waiting, v)
		s.need(v.Args...)
		if v.Var != nil {
			for _, earlier := range s.delayed[:slices.Index(s.delayed, v)] {
				if earlier.Var == v.Var {
					s.need(earlier)
				}
			}
		}
		s.code = append(s.code, v)
	}
}

func (s *scheduler) flush() {
	for _, v := range s.delayed {
		if s.waiting[v] {
			delete(s.waiting, v)
			s.code = append(s.code, v)
		}
	}
	s.delayed, s.loads = s.delayed[:0], 0
}
