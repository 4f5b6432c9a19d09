package call

import (
	"reflect"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/library"
	"github.com/hoist-gpu/hoist/kernels"
)

// Program is the type that hoist gen writes for a package's kernels.
type Program interface {
	Kernel(name string) (*kernels.Kernel, error)
}

// Launch enqueues a compiled kernel. load is its package's LoadKernels, which is
// called once for each engine. Only calls may name that function: a package
// variable that held it would put its image into every program.
func Launch[P Program](c *Call, load func(*engine.Engine, ...func(*kernels.Source)) (P, error), name string, grid kernels.Grid, args ...any) {
	if !c.runs() {
		return
	}
	p, err := library.Load(c.stream.Device(), reflect.TypeFor[P](), func(eng *engine.Engine) (P, error) { return load(eng) })
	if err != nil {
		c.Fail(err)
		return
	}
	c.launch(p, name, grid, args)
}

// funcKey tells the CPU's functions apart.
type funcKey struct {
	name      string
	signature reflect.Type
}

// Run enqueues that many calls of f on the CPU, as groups of one item. f is a
// kernel that needs no compiling, and no closure. It is known by its name and its
// signature, so each of its type parameters must appear in the latter.
func Run(c *Call, name string, f any, groups int, args ...any) {
	if !c.runs() {
		return
	}
	p, err := library.Load(c.stream.Device(), funcKey{name, reflect.TypeOf(f)}, func(eng *engine.Engine) (*kernels.Program, error) {
		return eng.LoadSource(kernels.Source{Funcs: map[string]any{name: f}})
	})
	if err != nil {
		c.Fail(err)
		return
	}
	c.launch(p, name, kernels.Groups(groups).Group(1), args)
}

func (c *Call) launch(p Program, name string, grid kernels.Grid, args []any) {
	k, err := p.Kernel(name)
	if err != nil {
		c.Fail(err)
		return
	}
	c.Fail(c.stream.Launch(k, grid, args...))
}

// Share returns the part of n things that falls to a group, when the grid's groups share them evenly and in order.
func Share(g kernels.Group, n int) (from, to int) {
	each := Ceil(n, g.Count())
	from = min(n, g.ID()*each)
	return from, from + min(each, n-from)
}

// Parts returns the number of groups among which the CPU should share n steps of a nanosecond or so.
func (c *Call) Parts(n int) int {
	// Waking a worker takes as long as this many.
	const fewest = 1 << 15
	return max(1, min(c.Units, n/fewest))
}
