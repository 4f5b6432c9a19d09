package fakedriver

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/manifest"
	"github.com/hoist-gpu/hoist/kernels"
)

// Learn makes src.Funcs the forms of the kernels of those names, in any image
// that is built from now on. The present values of src.Vars become the first
// values of the globals of those names. src.Manifest tells which kernels are
// compiled from Go, and src.Images is ignored. Learn panics on a bad manifest.
//
// A module's globals are not the Go variables, which are the CPU's. So a form
// that uses globals, or follows addresses, takes a *[Memory] after its group.
//
// A slice of a compiled kernel has its true length, and a panic is reported
// through the code word. That of any other kernel reaches to the end of its
// allocation, and a panic loses the GPU, as an illegal address does.
func (d *Driver) Learn(src kernels.Source) {
	compiled := new(manifest.Manifest)
	if src.Manifest != "" {
		var err error
		compiled, err = manifest.Parse(src.Manifest)
		if err != nil {
			panic(fmt.Errorf("fakedriver: the manifest cannot be read: %w", err))
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, f := range src.Funcs {
		described, isCompiled := compiled.Kernels[name]
		d.forms[name] = newForm(f, isCompiled, described.Checks)
	}
	for name, pointer := range src.Vars {
		d.initial[name] = bytes.Clone(bytesOf(reflect.ValueOf(pointer).Elem()))
	}
}

// form is a Go function that stands for a kernel, and where its arguments lie.
type form struct {
	f      reflect.Value
	params []param
	// argBytes is the size of the arguments that it reads.
	argBytes int
	// checks is the manifest's. If there are any, the last argument is the code word.
	checks map[uint32]string

	mu sync.Mutex // guards idle
	// idle is not a sync.Pool, which would allocate again after a collection.
	idle []*frame
}

type paramKind uint8

const (
	valueParam paramKind = iota
	sliceParam
	localParam
	memoryParam
)

// param is one of a form's parameters after the group.
type param struct {
	kind   paramKind
	offset int
	// lengthAt is where a compiled kernel gets the length of a slice, and otherwise zero.
	lengthAt int
}

// newForm lays out the arguments as package manifest describes.
func newForm(function any, compiled bool, checks map[uint32]string) *form {
	f := &form{f: reflect.ValueOf(function), checks: checks}
	take := func(size int) (offset int) {
		offset = f.argBytes
		f.argBytes += wordAligned(size)
		return offset
	}
	for i := 1; i < f.f.Type().NumIn(); i++ {
		t := f.f.Type().In(i)
		switch {
		case t == reflect.TypeFor[*Memory]():
			f.params = append(f.params, param{kind: memoryParam})
		case t.Kind() != reflect.Slice:
			f.params = append(f.params, param{kind: valueParam, offset: take(int(t.Size()))})
		case strings.HasPrefix(t.Name(), "LocalSlice["):
			f.params = append(f.params, param{kind: localParam, offset: take(8)})
		default:
			f.params = append(f.params, param{kind: sliceParam, offset: take(8)})
		}
	}
	for i, p := range f.params {
		if compiled && (p.kind == sliceParam || p.kind == localParam) {
			f.params[i].lengthAt = take(8)
		}
	}
	if len(checks) > 0 {
		take(8)
	}
	return f
}

func wordAligned(size int) int { return (size + 7) &^ 7 }

// bytesOf returns the memory of an addressable value, which holds no pointers.
func bytesOf(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}
