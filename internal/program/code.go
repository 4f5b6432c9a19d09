package program

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
)

// code is what was parsed of a Source. It is apart from its Program so that a
// closed program, whose handles may be kept for ever, holds none of it. A call
// that is under way keeps its own pointer. Only plans changes after load.
type code struct {
	files     []*file
	images    []*image
	funcs     map[string]*goFunc
	vars      map[string][]byte
	options   string
	constants map[uint32][]byte
	// generated is the one of files that the manifest was written for, or nil.
	generated *file
	// globalSizes has the size of each variable in each form that has it.
	globalSizes map[string][]int
	// groupMemory is the largest GroupMemory of the compiled kernels.
	groupMemory int
	// bindings has an entry for each kernel, and in that one for each device.
	bindings map[string][]atomic.Pointer[Bound]

	mu    sync.Mutex // guards plans
	plans map[*device.Device]*plan
}

func newCode(options string) *code {
	return &code{
		options: options, funcs: map[string]*goFunc{}, vars: map[string][]byte{}, globalSizes: map[string][]int{},
		bindings: map[string][]atomic.Pointer[Bound]{}, plans: map[*device.Device]*plan{},
	}
}

// load checks and parses src. Even if it fails, c.files are open in r.
func (c *code) load(r *Registry, src Source) (err error) {
	if len(src.Images)+len(src.Funcs) == 0 {
		return fmt.Errorf("%w: a program needs an image or a Go function", devices.ErrBadArgument)
	}
	if strings.ContainsRune(c.options, 0) {
		return fmt.Errorf("%w: the build options hold a NUL byte", devices.ErrBadArgument)
	}
	for i, data := range src.Images {
		if err := c.addFile(r, data); err != nil {
			if len(src.Images) > 1 {
				err = fmt.Errorf("image %d of %d: %w", i+1, len(src.Images), err)
			}
			return err
		}
	}
	described, err := c.readManifest(src)
	if err != nil {
		return err
	}
	if err := c.listKernels(); err != nil {
		return err
	}
	for name, f := range src.Funcs {
		c.funcs[name], err = newGoFunc(f)
		if err != nil {
			return fmt.Errorf("%w: Go kernel %s: %w", devices.ErrBadArgument, name, err)
		}
	}
	if err := c.listFuncs(); err != nil {
		return err
	}
	for name, v := range src.Vars {
		c.vars[name], err = goVariable(v)
		if err != nil {
			return fmt.Errorf("%w: Go variable %s: %w", devices.ErrBadArgument, name, err)
		}
	}
	c.listGlobals()
	for name := range c.bindings {
		c.bindings[name] = make([]atomic.Pointer[Bound], r.engine.Devices)
	}
	if err := c.tieFuncs(described); err != nil {
		return err
	}
	c.constants, err = encodeConstants(c.images, src.Constants)
	return err
}

func (c *code) addFile(r *Registry, data []byte) error {
	f, err := r.open(data)
	if err != nil {
		return err
	}
	if !slices.Contains(c.files, f) {
		for i, img := range f.images {
			c.images = append(c.images, &image{img, f, i})
		}
	}
	c.files = append(c.files, f)
	return nil
}

// listKernels refuses a kernel that two files define for the same target,
// since either choice would be a guess.
func (c *code) listKernels() error {
	type definition struct{ name, target string }
	definedIn := map[definition]*file{}
	for _, img := range c.images {
		target := img.target()
		for _, k := range img.Kernels {
			if other := definedIn[definition{k.Name, target}]; other != nil && other != img.file {
				return fmt.Errorf("%w: images %d and %d both define kernel %s, as %s", devices.ErrBadArgument,
					slices.Index(c.files, other)+1, slices.Index(c.files, img.file)+1, k.Name, target)
			}
			definedIn[definition{k.Name, target}] = img.file
			c.bindings[k.Name] = nil
		}
	}
	return nil
}

// listFuncs refuses a function whose name only resembles a kernel's, as that of
// a generated method does. It was surely meant as the kernel's form for the CPU.
func (c *code) listFuncs() error {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	lacking := map[string]string{}
	for name := range c.bindings {
		if c.funcs[name] == nil {
			lacking[plain(name)] = name
		}
	}
	for name := range c.funcs {
		if _, known := c.bindings[name]; !known && lacking[plain(name)] != "" {
			return fmt.Errorf("%w: the Go kernel %s must have the name of the image's kernel, %s", devices.ErrBadArgument, name, lacking[plain(name)])
		}
		c.bindings[name] = nil
	}
	return nil
}

func (img *image) target() string {
	return strings.Join(strings.Fields(string(img.Format)+" "+img.Version+" "+img.Arch), " ")
}

// kernelNames returns sorted copies, since a name may share memory with its image.
func (c *code) kernelNames() []string {
	var names []string
	for name := range c.bindings {
		names = append(names, strings.Clone(name))
	}
	slices.Sort(names)
	return names
}

func (c *code) listGlobals() {
	for name, v := range c.vars {
		c.globalSizes[name] = []int{len(v)}
	}
	for _, img := range c.images {
		for _, g := range img.Globals {
			c.globalSizes[g.Name] = append(c.globalSizes[g.Name], g.Size)
		}
	}
}
