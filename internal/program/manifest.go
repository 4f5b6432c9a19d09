package program

import (
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// readManifest refuses a source whose image or types are not those that its
// manifest was written for. A source that has no manifest gets an empty one.
func (c *code) readManifest(src Source) (*manifest.Manifest, error) {
	if src.Manifest == "" {
		return new(manifest.Manifest), nil
	}
	m, err := manifest.Parse(src.Manifest)
	if err != nil {
		return nil, fmt.Errorf("%w: the manifest cannot be read: %w", devices.ErrBadImage, err)
	}
	// An edit may have added files, or removed them all to run on the CPU alone.
	isDescribed := func(f *file) bool { return hex.EncodeToString(f.digest[:]) == m.Image }
	if i := slices.IndexFunc(c.files, isDescribed); i >= 0 {
		c.generated = c.files[i]
	} else if m.Image != "" && len(c.files) > 0 {
		return nil, fmt.Errorf("%w: the image is not the one that the bindings were written for: run hoist gen again", devices.ErrBadImage)
	}
	return m, checkTypes(m, src)
}

// checkTypes leaves a function or variable that is missing or malformed to the rest of the load.
func checkTypes(m *manifest.Manifest, src Source) error {
	for _, name := range slices.Sorted(maps.Keys(m.Kernels)) {
		f, compiled := reflect.TypeOf(src.Funcs[name]), m.Kernels[name].Types
		if f == nil || f.Kind() != reflect.Func || f.NumIn() != 1+len(compiled) {
			continue
		}
		for i, was := range compiled {
			if now := layout.Spell(f.In(i + 1)); now != was {
				return typeChanged(fmt.Sprintf("parameter %d after the group of kernel %s", i+1, name), was, now)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Globals)) {
		pointer, was := reflect.TypeOf(src.Vars[name]), m.Globals[name]
		if pointer == nil || pointer.Kind() != reflect.Pointer {
			continue
		}
		if now := layout.Spell(pointer.Elem()); now != was {
			return typeChanged("global "+name, was, now)
		}
	}
	return nil
}

func typeChanged(what, was, now string) error {
	return fmt.Errorf("%w: %s has changed since it was compiled, from %s to %s: run hoist gen again", devices.ErrBadImage, what, was, now)
}

// tieFuncs ties the Go functions to the images that were compiled from them.
func (c *code) tieFuncs(m *manifest.Manifest) error {
	if len(m.Kernels) == 0 {
		return nil
	}
	forms := map[string][]form{}
	for _, img := range c.images {
		for _, k := range img.Kernels {
			forms[k.Name] = append(forms[k.Name], form{img.Format, k.Params})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Kernels)) {
		f := c.funcs[name]
		if f != nil {
			f.compiled = new(m.Kernels[name])
		}
		if f == nil || !f.matches(forms[name]) {
			return fmt.Errorf("%w: kernel %s has changed since it was compiled: run hoist gen again", devices.ErrBadImage, name)
		}
		c.groupMemory = max(c.groupMemory, f.compiled.GroupMemory)
	}
	return nil
}

// form is a kernel as one image has it.
type form struct {
	format images.Format
	params []images.Param
}

// matches reports whether each form of the kernel takes what a launch of f would give it.
func (f *goFunc) matches(forms []form) bool {
	sized := func(p images.Param, size int) bool {
		if p.Type.Kind == images.Pointer || p.Type.Kind == images.Local {
			return p.Type.Elem.Size == size
		}
		return p.Type.Size == size
	}
	if g := f.compiled.Group; !slices.EqualFunc(f.params, f.compiled.Sizes, sized) || g != [3]int{} && min(g[0], g[1], g[2]) < 1 {
		return false
	}
	if !f.hasSoundPassed() {
		return false
	}
	for _, k := range forms {
		var b Bound
		b.setCompiled(f, k.format)
		if !declares(k.params, b.slots) {
			return false
		}
	}
	return true
}

// declares reports whether an image's parameters are those that slots pass.
func declares(params []images.Param, slots []driver.Slot) bool {
	fits := func(p images.Param, s driver.Slot) bool {
		return p.Type.Size == s.Size && (p.Type.Kind == images.Local) == (s.Kind == driver.LocalSlot) && (p.Type.Kind != images.Pointer || s.Kind == driver.PointerSlot)
	}
	declared := slices.DeleteFunc(slices.Clone(slots), func(s driver.Slot) bool { return s.Kind == driver.ExternSlot })
	return slices.EqualFunc(params, declared, fits)
}
