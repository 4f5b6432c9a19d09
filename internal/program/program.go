// Package program turns images and Go functions into kernels that a device
// can launch, and checks and packs each launch.
//
// A Program is parsed when it is loaded. For each device, a plan says which of
// its images serve it, and groups those that link with one another into units.
// A unit is built at first use, and equal units share one build.
//
// No mutex here is held while another is taken or an image is built.
package program

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Source is kernels.Source.
type Source struct {
	Images       [][]byte
	Funcs        map[string]any
	Vars         map[string]any
	BuildOptions string
	Constants    map[uint32]any
	Manifest     string
}

// Registry holds the parsed files of one engine, by content.
type Registry struct {
	engine  *device.Engine
	closed  atomic.Bool
	parsing singleflight.Group

	changes atomic.Uint64

	mu       sync.Mutex // guards what follows, and each file's refs
	files    map[digest]*file
	programs []*Program
}

type digest [sha256.Size]byte

type file struct {
	digest digest
	images []*images.Image
	refs   int
}

// image is an image and its identity.
type image struct {
	*images.Image
	file  *file
	index int
}

// NewRegistry returns an empty registry for an engine and all of its devices.
func NewRegistry(engine *device.Engine, devs []*device.Device) *Registry {
	r := &Registry{engine: engine, files: map[digest]*file{}}
	for _, d := range devs {
		buildsOf(d).registry = r
	}
	return r
}

// RegistryOf returns the registry of d's engine.
func RegistryOf(d *device.Device) *Registry { return buildsOf(d).registry }

// Close makes every program closed. The devices free what was built.
func (r *Registry) Close() { r.closed.Store(true) }

func (r *Registry) open(data []byte) (*file, error) {
	data = bytes.Clone(data)
	key := digest(sha256.Sum256(data))
	parsed, err, _ := r.parsing.Do(string(key[:]), func() (any, error) {
		r.mu.Lock()
		known := r.files[key]
		r.mu.Unlock()
		if known != nil {
			return known, nil
		}
		f, err := images.Parse(data)
		if err != nil {
			return nil, err
		}
		return &file{digest: key, images: f.Images}, nil
	})
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.files[key] == nil {
		r.files[key] = parsed.(*file)
	}
	r.files[key].refs++
	return r.files[key], nil
}

// Open returns the programs that are open, oldest first.
func (r *Registry) Open() []*Program {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.programs)
}

// Changes is increased whenever the result of Open changes.
func (r *Registry) Changes() uint64 { return r.changes.Load() }

func (r *Registry) release(p *Program) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.programs = slices.DeleteFunc(r.programs, func(other *Program) bool { return other == p })
	r.changes.Add(1)
	for _, f := range p.files {
		if f.refs--; f.refs == 0 {
			delete(r.files, f.digest)
		}
	}
}

// Program is a loaded Source.
type Program struct {
	registry  *Registry
	files     []*file
	images    []*image
	funcs     map[string]*goFunc
	vars      map[string][]byte
	options   string
	constants map[uint32][]byte
	// bindings has an entry for each kernel, and in that one for each device.
	bindings map[string][]atomic.Pointer[Bound]
	closed   atomic.Bool

	mu      sync.Mutex // guards what follows, each unit's outcome, and setting closed
	plans   map[*device.Device]*plan
	builds  []*build
	globals map[globalKey]pool.Ref
}

// Load checks and parses src.
func (r *Registry) Load(src Source) (*Program, error) {
	p, err := r.parse(src, r.engine.Config.BuildOptions)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.programs = append(r.programs, p)
	r.changes.Add(1)
	return p, nil
}

// Builtin builds one of Hoist's own kernels, which lasts as long as d. The caller has entered d.
func (r *Registry) Builtin(d *device.Device, name string, images ...[]byte) (*Bound, error) {
	p, err := r.parse(Source{Images: images}, "")
	if err != nil {
		return nil, err
	}
	return p.bind(d, name)
}

func (r *Registry) parse(src Source, options string) (*Program, error) {
	p := &Program{
		registry: r, options: strings.TrimSpace(options + " " + src.BuildOptions),
		funcs: map[string]*goFunc{}, vars: map[string][]byte{}, bindings: map[string][]atomic.Pointer[Bound]{},
		plans: map[*device.Device]*plan{}, globals: map[globalKey]pool.Ref{},
	}
	if err := p.load(src); err != nil {
		r.release(p)
		return nil, err
	}
	return p, nil
}

func (p *Program) load(src Source) (err error) {
	if err := p.Err(); err != nil {
		return err
	}
	if len(src.Images)+len(src.Funcs) == 0 {
		return fmt.Errorf("%w: a program needs an image or a Go function", devices.ErrBadArgument)
	}
	if strings.ContainsRune(p.options, 0) {
		return fmt.Errorf("%w: the build options hold a NUL byte", devices.ErrBadArgument)
	}
	for i, data := range src.Images {
		if err := p.addFile(data); err != nil {
			if len(src.Images) > 1 {
				err = fmt.Errorf("image %d of %d: %w", i+1, len(src.Images), err)
			}
			return err
		}
	}
	if err := p.listKernels(); err != nil {
		return err
	}
	for name, f := range src.Funcs {
		if p.funcs[name], err = newGoFunc(f); err != nil {
			return fmt.Errorf("%w: Go kernel %s: %w", devices.ErrBadArgument, name, err)
		}
	}
	if err := p.listFuncs(); err != nil {
		return err
	}
	for name, v := range src.Vars {
		if p.vars[name], err = goVariable(v); err != nil {
			return fmt.Errorf("%w: Go variable %s: %w", devices.ErrBadArgument, name, err)
		}
	}
	for name := range p.bindings {
		p.bindings[name] = make([]atomic.Pointer[Bound], p.registry.engine.Devices)
	}
	if src.Manifest != "" {
		if err := p.readManifest(src.Manifest); err != nil {
			return err
		}
	}
	p.constants, err = encodeConstants(p.images, src.Constants)
	return err
}

func (p *Program) addFile(data []byte) error {
	f, err := p.registry.open(data)
	if err != nil {
		return err
	}
	if !slices.Contains(p.files, f) {
		for i, img := range f.images {
			p.images = append(p.images, &image{img, f, i})
		}
	}
	p.files = append(p.files, f)
	return nil
}

// listKernels refuses a kernel that two files define for the same target,
// since either choice would be a guess.
func (p *Program) listKernels() error {
	type definition struct{ name, target string }
	definedIn := map[definition]*file{}
	for _, img := range p.images {
		target := img.target()
		for _, k := range img.Kernels {
			if other := definedIn[definition{k.Name, target}]; other != nil && other != img.file {
				return fmt.Errorf("%w: images %d and %d both define kernel %s, as %s", devices.ErrBadArgument,
					slices.Index(p.files, other)+1, slices.Index(p.files, img.file)+1, k.Name, target)
			}
			definedIn[definition{k.Name, target}], p.bindings[k.Name] = img.file, nil
		}
	}
	return nil
}

// listFuncs refuses a function whose name only resembles a kernel's, as that of
// a generated method does. It was surely meant as the kernel's form for the CPU.
func (p *Program) listFuncs() error {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	lacking := map[string]string{}
	for name := range p.bindings {
		if p.funcs[name] == nil {
			lacking[plain(name)] = name
		}
	}
	for name := range p.funcs {
		if _, known := p.bindings[name]; !known && lacking[plain(name)] != "" {
			return fmt.Errorf("%w: the Go kernel %s must have the name of the image's kernel, %s", devices.ErrBadArgument, name, lacking[plain(name)])
		}
		p.bindings[name] = nil
	}
	return nil
}

func (img *image) target() string {
	return strings.Join(strings.Fields(string(img.Format)+" "+img.Version+" "+img.Arch), " ")
}

var errClosed = fmt.Errorf("the program is %w", devices.ErrClosed)

// Err says why the program cannot be used, if it cannot.
func (p *Program) Err() error {
	switch {
	case p == nil:
		return fmt.Errorf("%w: the program is nil, or not one that an engine loaded", devices.ErrBadArgument)
	case p.closed.Load():
		return errClosed
	case p.registry.closed.Load():
		return fmt.Errorf("the engine is %w", devices.ErrClosed)
	}
	return nil
}

// Close unloads the program once the commands so far have finished.
func (p *Program) Close() {
	p.mu.Lock()
	first := !p.closed.Swap(true)
	builds, globals := p.builds, p.globals
	p.builds, p.globals = nil, nil
	p.mu.Unlock()
	if !first {
		return
	}
	for _, g := range globals {
		_ = g.Close() // fails only for a borrowed Ref
	}
	for _, b := range builds {
		b.release()
	}
	p.registry.release(p)
}

// KernelNames lists the kernels in order.
func (p *Program) KernelNames() []string { return slices.Sorted(maps.Keys(p.bindings)) }

// enter enters d, if the program can be used on it.
func (p *Program) enter(d *device.Device) error {
	if err := p.check(d); err != nil {
		return err
	}
	return d.Enter()
}

func (p *Program) check(d *device.Device) error {
	if err := p.Err(); err != nil {
		return err
	}
	if d.Engine != p.registry.engine {
		return fmt.Errorf("%w: the program was loaded by another engine than that of %s", devices.ErrBadArgument, d.Props.ID)
	}
	return nil
}

// Runs reports whether d has a form of every kernel, or says why it can use
// nothing of the program. It builds nothing.
func (p *Program) Runs(d *device.Device) (all bool, err error) {
	if err := p.check(d); err != nil {
		return false, err
	}
	pl := p.plan(d)
	kernels := len(pl.kernels)
	if runsGo(d) {
		kernels = len(p.funcs)
	}
	if kernels+len(pl.units) == 0 {
		return false, p.noImage(d, "the program", func(*image) bool { return true })
	}
	return kernels == len(p.bindings), nil
}

// Build builds every unit for d. Cancelling ctx ends only the wait.
func (p *Program) Build(ctx context.Context, d *device.Device) error {
	if _, err := p.Runs(d); err != nil {
		return err
	}
	if err := p.Unrunnable(d); err != nil {
		return err
	}
	if err := d.Enter(); err != nil {
		return err
	}
	done := make(chan error, 1)
	d.Go(func() {
		defer d.Leave()
		for _, u := range p.plan(d).units {
			b, err := p.built(d, u)
			if err != nil {
				done <- err
				return
			}
			b.drop()
		}
		done <- nil
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// notFound names what there is instead.
func notFound(kind, name string, have []string) error {
	const shown = 12
	list := strings.Join(have[:min(shown, len(have))], ", ")
	if len(have) > shown {
		list += fmt.Sprintf(" and %d more", len(have)-shown)
	} else if list == "" {
		list = "none"
	}
	return fmt.Errorf("%s %s %w: the program has %s", kind, name, devices.ErrNotFound, list)
}

// valueBytes returns a copy of the memory of v, which holds no pointers.
func valueBytes(v reflect.Value) []byte {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return pointeeBytes(p)
}
