package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// plan is how one device runs a program: each symbol comes from the best
// image that defines it.
type plan struct {
	kernels, globals, functions map[string]symbol
	unitOf                      map[*image]*unit
	// units holds those that a kernel or a global needs.
	units []*unit
}

// symbol is an entry in one of an image's lists.
type symbol struct {
	image *image
	index int
}

// unit is a set of images that are built and linked together.
type unit struct {
	images []*image
	// At most one of these is set, once and for all.
	build *build
	err   error
}

func runsGo(d *device.Device) bool {
	_, ok := d.Driver.(driver.GoRunner)
	return ok
}

func (c *code) rank(d *device.Device, img *image) (int, error) {
	rank, err := d.Driver.Rank(img.Image)
	switch {
	case err != nil:
		return 0, err
	case img.Float64 && !d.Props.Float64:
		return 0, errors.New("it uses float64, which the device lacks")
	case len(c.constants) > 0 && img.Format != images.SPIRV:
		return 0, errors.New("only SPIR-V takes specialization constants")
	}
	return rank, nil
}

// noImage says why d runs none of the images that define something.
func (c *code) noImage(d *device.Device, what string, defines func(*image) bool) error {
	var reasons []string
	for _, img := range c.images {
		if _, err := c.rank(d, img); err != nil && defines(img) {
			reasons = append(reasons, fmt.Sprintf("not as %s: %v", img.target(), err))
		}
	}
	if len(reasons) == 0 {
		reasons = []string{"the program has it only in Go, which runs on the CPU"}
	}
	return fmt.Errorf("%w: %s cannot run %s: %s", devices.ErrNoImage, d, what, strings.Join(slices.Compact(reasons), "; "))
}

func (c *code) plan(d *device.Device) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans[d] == nil {
		c.plans[d] = c.newPlan(d)
	}
	return c.plans[d]
}

func (c *code) newPlan(d *device.Device) *plan {
	var usable []*image
	ranks := map[*image]int{}
	for _, img := range c.images {
		if rank, err := c.rank(d, img); err == nil {
			usable, ranks[img] = append(usable, img), rank
		}
	}
	slices.SortStableFunc(usable, func(a, b *image) int { return cmp.Compare(ranks[b], ranks[a]) })
	pl := &plan{kernels: map[string]symbol{}, globals: map[string]symbol{}, functions: map[string]symbol{}, unitOf: map[*image]*unit{}}
	var roots, libraries []*image
	for _, img := range usable {
		claim := func(table map[string]symbol, name string, index int) bool {
			_, taken := table[name]
			if !taken {
				table[name] = symbol{img, index}
			}
			return !taken
		}
		root, library := false, false
		for i, k := range img.Kernels {
			root = claim(pl.kernels, k.Name, i) || root
		}
		for i, g := range img.Globals {
			root = claim(pl.globals, g.Name, i) || root
		}
		for i, name := range img.Exports {
			library = claim(pl.functions, name, i) || library
		}
		if root || library && len(img.Kernels) == 0 {
			roots = append(roots, img)
		} else if library {
			libraries = append(libraries, img)
		}
	}
	for _, img := range roots {
		pl.link(img)
	}
	for _, img := range roots {
		if u := pl.unitOf[img]; !slices.Contains(pl.units, u) {
			pl.units = append(pl.units, u)
		}
	}
	// What is left is a second form of a module, of use only for a function's address.
	for _, img := range libraries {
		if pl.unitOf[img] == nil {
			pl.link(img)
		}
	}
	return pl
}

// link puts root in one unit with all that it imports, and with whatever else
// imports any of that, so that a library's globals exist once.
func (pl *plan) link(root *image) {
	needed, missing := []*image{root}, []string(nil)
	for i := 0; i < len(needed); i++ {
		for _, name := range needed[i].Imports {
			from := cmp.Or(pl.functions[name].image, pl.globals[name].image)
			if from == nil {
				missing = append(missing, name)
			} else if !slices.Contains(needed, from) {
				needed = append(needed, from)
			}
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		pl.unitOf[root] = &unit{images: needed[:1], err: fmt.Errorf("%w: unresolved import of %s: load the module that defines it in the same program",
			devices.ErrBadImage, strings.Join(slices.Compact(missing), ", "))}
		return
	}
	u := new(unit)
	for _, img := range needed {
		members := []*image{img}
		if other := pl.unitOf[img]; other == u {
			continue
		} else if other != nil {
			members = other.images
		}
		for _, member := range members {
			u.images, pl.unitOf[member] = append(u.images, member), u
		}
	}
}

// built returns the build of u, held until its drop. The caller has entered d.
func (p *Program) built(c *code, d *device.Device, u *unit) (*build, error) {
	p.mu.Lock()
	b, err := p.outcomeLocked(u)
	p.mu.Unlock()
	if b != nil || err != nil {
		return b, err
	}
	fresh, err := buildsOf(d).acquire(u.images, c.options, c.constants)
	if err != nil {
		err = fmt.Errorf("building for %s: %w", d.Props.ID, err)
		if !errors.Is(err, devices.ErrBadImage) {
			return nil, err // it may work next time
		}
	}
	p.mu.Lock()
	if u.build == nil && u.err == nil && !p.closed.Load() {
		u.build = fresh
		u.err = err
		if fresh != nil {
			p.builds = append(p.builds, fresh)
			fresh = nil // the program has it now
		}
	}
	b, err = p.outcomeLocked(u)
	p.mu.Unlock()
	if fresh != nil {
		fresh.release()
	}
	return b, err
}

func (p *Program) outcomeLocked(u *unit) (*build, error) {
	if p.closed.Load() {
		return nil, errClosed
	}
	if u.build != nil {
		u.build.hold()
	}
	return u.build, u.err
}

// find returns the build that holds a symbol, held until its drop, and the
// place of the symbol's image in it.
func (p *Program) find(c *code, d *device.Device, s symbol) (*build, int, error) {
	u := c.plan(d).unitOf[s.image]
	b, err := p.built(c, d, u)
	return b, slices.Index(u.images, s.image), err
}
