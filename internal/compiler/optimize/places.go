package optimize

import (
	"fmt"
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// access is an instruction that touches the group's memory or an item's, and what is known of where.
type access struct {
	*ir.Value
	in *block
	// root is the Address or Param that it starts from, or nil.
	root *ir.Value
	// It touches no byte outside those from low to below high.
	low, high int64
	// pattern, unless it is nil, says exactly where each item's access starts, after start.
	pattern *pattern
	start   int64
}

// pattern has an offset for each item of the group, of which the first is 0. Equal ones have one address.
type pattern struct {
	offsets []int64
	// spacing is the least distance between two of them.
	spacing int64
}

// farthest is beyond any group's memory, and far from overflow.
const farthest = 1 << 40

// locator works out accesses.
type locator struct {
	*ranges
	group [3]int
	// byItem has the constant that a value is for each item, or nil if that is not known.
	byItem   map[*ir.Value][]*ir.Value
	patterns map[string]*pattern
}

func (g *graph) locator() *locator {
	return &locator{g.ranges(true), g.group, map[*ir.Value][]*ir.Value{}, map[string]*pattern{}}
}

// split returns where a pointer starts from, and what is added to that.
func split(p *ir.Value) (root *ir.Value, offsets []*ir.Value) {
	for ; p.Op == ir.Offset; p = p.Args[0] {
		offsets = append(offsets, p.Args[1])
	}
	if p.Op != ir.Address && p.Op != ir.Param {
		return nil, offsets
	}
	return p, offsets
}

func (l *locator) locate(v *ir.Value, b *block) *access {
	root, offsets := split(v.Args[0])
	a := &access{Value: v, in: b, root: root, high: farthest}
	if root == nil {
		return a
	}
	if root.Op == ir.Address {
		a.high = int64(root.Object.Size)
	}
	all, fits := exactly(0), true
	for _, offset := range offsets {
		sum, ok := all.sum(l.at(offset, b))
		all, fits = sum, fits && ok
	}
	if fits && all.within(-farthest, farthest) {
		a.low, a.high = max(0, all.low), min(a.high, all.high+int64(v.Size))
	}
	if root.Type == ir.Local {
		a.pattern, a.start = l.patternOf(offsets)
	}
	return a
}

// patternOf may have wrong offsets for items that do not make the access.
func (l *locator) patternOf(offsets []*ir.Value) (p *pattern, start int64) {
	sums := make([]int64, l.items())
	if len(sums) == 0 {
		return nil, 0
	}
	for _, offset := range offsets {
		values := l.evaluate(offset)
		if values == nil {
			return nil, 0
		}
		for i, v := range values {
			sums[i] += v.SignedBits()
		}
	}
	if slices.Min(sums) < -farthest || slices.Max(sums) > farthest {
		return nil, 0
	}
	start = sums[0]
	for i := range sums {
		sums[i] -= start
	}
	key := fmt.Sprint(sums)
	if l.patterns[key] == nil {
		l.patterns[key] = &pattern{sums, spacing(sums)}
	}
	return l.patterns[key], start
}

func spacing(offsets []int64) int64 {
	sorted, least := slices.Sorted(slices.Values(offsets)), int64(math.MaxInt64)
	for i := 1; i < len(sorted); i++ {
		least = min(least, sorted[i]-sorted[i-1])
	}
	return least
}

func (l *locator) items() int { return l.group[0] * l.group[1] * l.group[2] }

func (l *locator) evaluate(v *ir.Value) []*ir.Value {
	values, known := l.byItem[v]
	if !known {
		values = l.compute(v)
		l.byItem[v] = values
	}
	return values
}

func (l *locator) compute(v *ir.Value) []*ir.Value {
	switch {
	case isConstant(v):
		return slices.Repeat([]*ir.Value{v}, l.items())
	case v.Op == ir.Builtin && ir.Position(v.Bits/3) == ir.LocalID:
		return l.positions(int(v.Bits % 3))
	case !v.Op.Has(ir.Pure) || len(v.Args) == 0:
		return nil
	}
	operands := make([][]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		if operands[i] = l.evaluate(arg); operands[i] == nil {
			return nil
		}
	}
	values, args := make([]*ir.Value, l.items()), make([]*ir.Value, len(v.Args))
	for item := range values {
		for i := range args {
			args[i] = operands[i][item]
		}
		if values[item] = v.With(args); values[item] == nil {
			return nil
		}
	}
	return values
}

func (l *locator) positions(axis int) []*ir.Value {
	stride := 1
	for _, size := range l.group[:axis] {
		stride *= size
	}
	values := make([]*ir.Value, l.items())
	for item := range values {
		values[item] = ir.Word(item / stride % l.group[axis])
	}
	return values
}

// variable is an object of the group or of an item, all of whose accesses are known.
type variable struct {
	*ir.Object
	// zeroing has the stores that give it its first value, and uses the other accesses, in order.
	zeroing, uses []*access
}

// variables leaves out those whose address is kept, chosen or compared.
func (g *graph) variables(l *locator) []*variable {
	var all []*variable
	byObject, escaped := map[*ir.Object]*variable{}, map[*ir.Object]bool{}
	for _, b := range g.blocks {
		b.each(func(v *ir.Value) {
			for _, arg := range v.Args {
				root, _ := split(arg)
				if root == nil || root.Op != ir.Address || root.Type == ir.Global || v.Op == ir.Offset || v.Op == ir.Declare {
					continue
				}
				if !v.Op.Has(ir.Reads | ir.Writes) {
					escaped[root.Object] = true
					continue
				}
				x := byObject[root.Object]
				if x == nil {
					x = &variable{Object: root.Object}
					byObject[root.Object], all = x, append(all, x)
				}
				if v.Region.In(ir.Zeroing) {
					x.zeroing = append(x.zeroing, l.locate(v, b))
				} else {
					x.uses = append(x.uses, l.locate(v, b))
				}
			}
		})
	}
	return slices.DeleteFunc(all, func(x *variable) bool { return escaped[x.Object] })
}
