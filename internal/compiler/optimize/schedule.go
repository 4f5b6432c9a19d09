package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxDelayedLoads bounds the registers that wait with their addresses.
const maxDelayedLoads = 8

// scheduler moves checks ahead of the loads and arithmetic before them. A GPU
// does not start a load beyond a branch, so loads with checks between them would
// each wait for the last one's result. It is for the checks that could not be
// merged, such as those of indices that were loaded.
type scheduler struct {
	// jumps counts those to each label. marks and lastUse have positions in the code as it was.
	jumps, marks map[*ir.Label]int
	lastUse      map[*ir.Value]int

	code []*ir.Value
	// delayed has instructions that have no effect yet, in their order.
	delayed []*ir.Value
	waiting map[*ir.Value]bool
	loads   int
}

func newScheduler(code []*ir.Value) *scheduler {
	s := &scheduler{jumps: map[*ir.Label]int{}, marks: map[*ir.Label]int{}, lastUse: map[*ir.Value]int{}, waiting: map[*ir.Value]bool{}}
	for i, v := range code {
		for _, arg := range v.Args {
			s.lastUse[arg] = i
		}
		for _, l := range v.Labels {
			if v.Op == ir.Mark {
				s.marks[l] = i
			} else {
				s.jumps[l]++
			}
		}
	}
	return s
}

func checkFirst(k *ir.Kernel) {
	s := newScheduler(k.Code)
	for at := 0; at < len(k.Code); {
		v := k.Code[at]
		if s.loads == maxDelayedLoads {
			s.flush()
		}
		n := s.passage(k.Code[at:])
		switch {
		case n > 0:
			s.pass(k.Code[at:at+n], at+n)
		case v.Op.Has(ir.Removable) && !v.Op.Has(ir.Exchanges) && v.Var == nil:
			s.delay(v)
		default:
			s.flush()
			s.code = append(s.code, v)
		}
		at += max(n, 1)
	}
	k.Code = s.code
}

// passage returns the length of a check, up to the label where the code goes
// on. It returns 0 if code does not start with one.
func (s *scheduler) passage(code []*ir.Value) int {
	v := code[0]
	if v.Op != ir.Branch || s.jumps[v.Labels[0]] != 1 || code[1].Labels[0] != v.Labels[1] || !code[1].Region.In(ir.Failure) {
		return 0
	}
	end := slices.IndexFunc(code, func(v *ir.Value) bool { return v.Op == ir.Mark && !v.Region.In(ir.Failure) })
	if end < 0 || code[end].Labels[0] != v.Labels[0] {
		return 0
	}
	return end + 1
}

// pass places a check that ends at that position, after what it uses, and what may be used where a failure leads.
func (s *scheduler) pass(check []*ir.Value, end int) {
	if s.waitsForLoad(check[0].Args[0], map[*ir.Value]bool{}) {
		// The other loads can be on their way meanwhile.
		s.need(slices.DeleteFunc(slices.Clone(s.delayed), func(v *ir.Value) bool { return !v.Op.Has(ir.Reads) })...)
	}
	for _, v := range check {
		s.need(v.Args...)
		for _, l := range v.Labels {
			if s.marks[l] >= end {
				s.needFrom(s.marks[l])
			}
		}
	}
	s.code = append(s.code, check...)
}

func (s *scheduler) waitsForLoad(v *ir.Value, seen map[*ir.Value]bool) bool {
	if !s.waiting[v] || seen[v] {
		return false
	}
	seen[v] = true
	return v.Op.Has(ir.Reads) || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return s.waitsForLoad(arg, seen) })
}

func (s *scheduler) needFrom(position int) {
	s.delayed = slices.DeleteFunc(s.delayed, func(v *ir.Value) bool {
		if s.lastUse[v] >= position {
			s.need(v)
		}
		return !s.waiting[v]
	})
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
		if s.waiting[v] {
			delete(s.waiting, v)
			s.need(v.Args...)
			s.code = append(s.code, v)
		}
	}
}

func (s *scheduler) flush() {
	s.need(s.delayed...)
	s.delayed, s.loads = s.delayed[:0], 0
}
