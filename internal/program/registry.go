package program

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Registry holds the parsed files of one engine, by content.
type Registry struct {
	engine  *device.Engine
	closed  atomic.Bool
	parsing singleflight.Group

	changes atomic.Uint64

	mu       sync.Mutex // guards what follows, each file's refs, and each program's node
	files    map[digest]*file
	programs list.List[Program]
}

type digest [sha256.Size]byte

type file struct {
	digest digest
	// data is the whole file, from which a fused entry is unpacked when it is first wanted.
	data   []byte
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

// Close makes every program closed, and lets go of their images. The devices free what was built.
func (r *Registry) Close() {
	r.closed.Store(true)
	for _, p := range r.listed() {
		p.dropCode()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for p := range r.programs.All {
		r.programs.Remove(&p.node)
	}
	clear(r.files)
	r.changes.Add(1)
}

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
		return &file{digest: key, data: data, images: f.Images}, nil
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

// closeFiles undoes an open of each.
func (r *Registry) closeFiles(files []*file) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range files {
		f.refs--
		if f.refs == 0 {
			delete(r.files, f.digest)
		}
	}
}

// Open returns the user's programs that are open, oldest first.
func (r *Registry) Open() []*Program {
	return slices.DeleteFunc(r.listed(), func(p *Program) bool { return p.library })
}

func (r *Registry) listed() []*Program {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.AppendSeq(make([]*Program, 0, r.programs.Len()), r.programs.All)
}

// Changes is increased whenever the result of Open changes.
func (r *Registry) Changes() uint64 { return r.changes.Load() }

// Load checks and parses src.
func (r *Registry) Load(src Source) (*Program, error) {
	return r.load(src, r.engine.Config.BuildOptions, false)
}

// LoadLibrary is Load for a program of Hoist's own. It takes none of the user's
// build options, and has no say in where jobs are placed.
func (r *Registry) LoadLibrary(src Source) (*Program, error) { return r.load(src, "", true) }

func (r *Registry) load(src Source, options string, library bool) (*Program, error) {
	p, err := r.parse(src, options)
	if err != nil {
		return nil, err
	}
	p.library = library
	if !r.add(p) {
		p.Close()
		return nil, errEngineClosed
	}
	return p, nil
}

// add lists p, and reports false if the registry has closed.
func (r *Registry) add(p *Program) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Load() {
		return false
	}
	r.programs.PushBack(p, &p.node)
	r.changes.Add(1)
	return true
}

// remove undoes add, if p is still listed.
func (r *Registry) remove(p *Program) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.node.Listed() {
		r.programs.Remove(&p.node)
		r.changes.Add(1)
	}
}

// Builtin builds one of Hoist's own kernels, which lasts as long as d. The caller has entered d.
func (r *Registry) Builtin(d *device.Device, name string, images ...[]byte) (*Bound, error) {
	p, err := r.parse(Source{Images: images}, "")
	if err != nil {
		return nil, err
	}
	b, err := p.bind(p.code.Load(), d, name)
	if err != nil {
		p.Close()
	}
	return b, err
}

func (r *Registry) parse(src Source, options string) (*Program, error) {
	if r.closed.Load() {
		return nil, errEngineClosed
	}
	c := newCode(strings.TrimSpace(options + " " + src.BuildOptions))
	if err := c.load(r, src); err != nil {
		r.closeFiles(c.files)
		return nil, err
	}
	p := &Program{registry: r, kernelNames: c.kernelNames(), globals: map[globalKey]pool.Ref{}}
	p.code.Store(c)
	return p, nil
}
