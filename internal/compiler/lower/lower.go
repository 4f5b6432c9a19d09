// Package lower turns Go kernels into [ir], inlining every call.
//
// A Go value is a flat list of leaves. A leaf is a number, or a reference: a
// pointer, function or interface, or the start of a slice or string. A reference
// is one of a few shapes that are known while compiling, and a tag says which.
//
// A variable starts as a name for its first value. If it turns out to be assigned
// to, or to need an address, the kernel is lowered again with the variable in
// registers or in memory. Each such lowering is an attempt.
//
// Every item of a group runs the code outside item loops, with equal values.
// There one item does each write to memory on behalf of all, and each read that
// could decide a branch. A barrier follows, so that the code takes effect once
// and the items never part ways.
package lower

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

const maxInstructions = 1 << 20

// Result is a lowered package.
type Result struct {
	Module   ir.Module
	Manifest manifest.Manifest
	// Reports has one for each of the module's kernels.
	Reports []Report
	// StandIns has the packages outside the standard library whose portable Go stands in for assembly.
	StandIns []string
}

// module is what a package's kernels share.
type module struct {
	*source.Program
	Result
	// objects has a global or a table for a *types.Var, an origin or a constant string.
	objects map[any]*ir.Object
	// unchanging has the package's variables that have been found to be as good as constants.
	unchanging map[*types.Var]bool
	// The next three give equal types, shapes and instances one address each.
	canonicals typeutil.Map
	shapes     map[identity]*shape
	instances  map[instanceKey]*instance
	// blamed has the packages whose code a refusal was in or under.
	blamed []*packages.Package
}

// lessons is what the attempts at a kernel have found out.
type lessons struct {
	variables map[origin]*habits
	histories map[pathOrigin]*history
	// paths gives equal ones one address.
	paths map[callPath]*callPath
	// rolled has the loops that are too long or too large to unroll.
	rolled map[*ast.BlockStmt]bool
	// kept has the ranges of a constant length that are too large to unroll whole.
	kept map[loopSite]bool
	// outerFirst is set if the kernel was refused with its inner loops unrolled
	// first, and orderMatters if the two orders differ on some loop.
	outerFirst, orderMatters bool
	// required is the size of group that the code has asked for, or zeros.
	required [3]int
	// apart has the memory that must not overlap, for the sake of strings.
	apart []separation
}

// lowerer is one attempt at one kernel.
type lowerer struct {
	*module
	*lessons
	ir.Builder
	kernel *source.Kernel
	// stale is set once this attempt adds to the lessons, and onlyRolled if it adds only loops.
	stale, onlyRolled bool

	pos   token.Pos
	frame *frame
	// starting is the package's variable whose initializer is being lowered, if any.
	starting initializer
	// calls counts those that have been inlined.
	calls int
	// lastSet is the latest setAt of the variables' cells that have been read since it was cleared.
	lastSet int
	// registered has the variables of each origin that have cells, oldest first.
	registered map[origin][]*variable
	// race is reported at the end, since an attempt that turns out stale can imagine one.
	race error
	// suspects has packages that a refusal is about, besides those of its calls.
	suspects []*packages.Package
	// views has the place of each conversion of bytes to a string.
	views map[*ir.Value]site
	loops
	storage
	group
	checks
	printer
	promises
}

// Package lowers every kernel and global of p, and reports the first refusal in
// each. If one is in a package that has assembly, it tries that package's portable Go.
func Package(p *source.Program) (*Result, error) {
	for {
		m := &module{
			Program: p, objects: map[any]*ir.Object{}, unchanging: map[*types.Var]bool{},
			shapes: map[identity]*shape{}, instances: map[instanceKey]*instance{},
		}
		err := m.lowerAll()
		if err == nil {
			m.StandIns = p.PortablePackages()
			return &m.Result, nil
		}
		if p = p.Portable(m.blamed); p == nil {
			return nil, err
		}
	}
}

func (m *module) lowerAll() error {
	m.Manifest = manifest.Manifest{Version: manifest.Version, Kernels: map[string]manifest.Kernel{}}
	var errs []error
	for _, v := range m.Globals {
		errs = append(errs, m.attempt(v.Pos(), func(l *lowerer) { l.defineGlobal(v) }))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, k := range m.Kernels {
		errs = append(errs, m.InKernel(k, m.attempt(k.Func.Pos(), func(l *lowerer) { l.lowerKernel(k) })))
	}
	return errors.Join(errs...)
}

// attempt lowers a kernel or a global. Which loops are unrolled decides what is
// a constant, and so a kernel may be accepted in only one of the two orders.
func (m *module) attempt(pos token.Pos, f func(*lowerer)) error {
	innerFirst := newLessons()
	err := m.learnFrom(pos, f, innerFirst)
	if err == nil || !innerFirst.orderMatters {
		return err
	}
	outerFirst := newLessons()
	outerFirst.outerFirst = true
	if m.learnFrom(pos, f, outerFirst) == nil {
		return nil
	}
	return err
}

func newLessons() *lessons {
	return &lessons{
		variables: map[origin]*habits{}, histories: map[pathOrigin]*history{}, paths: map[callPath]*callPath{},
		rolled: map[*ast.BlockStmt]bool{}, kept: map[loopSite]bool{},
	}
}

// learnFrom calls f until it learns nothing new.
func (m *module) learnFrom(pos token.Pos, f func(*lowerer), learned *lessons) error {
	for {
		l := &lowerer{module: m, lessons: learned, pos: pos, frame: &frame{pkg: m.Root}, views: map[*ir.Value]site{}}
		l.copies, l.registered = 1, map[origin][]*variable{}
		err := l.try(f)
		if l.stale {
			continue
		}
		m.blamed = append(m.blamed, l.suspects...)
		for around := l.frame; err != nil && around.caller != nil; around = around.caller {
			if m.IsLibrary(around.pkg) || around == l.frame {
				m.blamed = append(m.blamed, around.pkg)
			}
		}
		return err
	}
}

func (l *lowerer) try(f func(*lowerer)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			if !l.stale {
				err = l.errorAt(l.here(), "internal error of the compiler (%v)", r)
			}
		}
	}()
	f(l)
	return nil
}

// blame is for the refusal that follows.
func (l *lowerer) blame(pkg *packages.Package) { l.suspects = append(l.suspects, pkg) }

// learn notes that the lessons have grown, so that this attempt's code is wrong.
func (l *lowerer) learn() { l.stale, l.onlyRolled = true, false }

func (m *module) canonical(t types.Type) types.Type {
	if known := m.canonicals.At(t); known != nil {
		return known.(types.Type)
	}
	m.canonicals.Set(t, t)
	return t
}
