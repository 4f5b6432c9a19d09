package program

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// maxParts bounds the parts of a kernel that has a signature. No compiled kernel has more.
const maxParts = 128

// signature is how a Go function's parameters differ from the list of buffers and values that
// a device takes. Most kernels have none. It is immutable, but for its caches.
type signature struct {
	// structs has an entry for each parameter, which is nil unless it holds slices.
	structs []*structParam
	// parts has those of all the parameters.
	parts []part
	// readOnly and writable have the indices in parts of the two kinds of buffer.
	readOnly, writable []int
}

// part is a slice or a value in one of a Go function's parameters, counted from 0 after the group.
type part struct {
	layout.Part
	param int
}

func (p part) String() string {
	if p.Field == "" {
		return fmt.Sprint("argument ", p.param+1)
	}
	return fmt.Sprintf("argument %d, field %s", p.param+1, p.Field)
}

// structParam is a parameter that holds slices, and the Go types that were found to have its shape.
type structParam struct {
	typ  reflect.Type
	last atomic.Pointer[structFit]
	all  sync.Map // reflect.Type to *structFit
}

// structFit says where an argument of one Go type has each part.
type structFit struct {
	typ    uintptr
	fields []field
}

// field has the word that stands for its type in an interface.
type field struct{ typ, offset uintptr }

func newSignature(f *goFunc) *signature {
	s := &signature{parts: f.parts}
	for param := range f.f.Type().Ins() {
		var holder *structParam
		if layout.HoldsSlices(param) {
			holder = &structParam{typ: param}
		}
		s.structs = append(s.structs, holder)
	}
	s.structs = s.structs[1:] // The first is the group.
	for i, p := range f.parts {
		switch {
		case layout.IsReadOnly(p.Type):
			s.readOnly = append(s.readOnly, i)
		case p.Type.Kind() == reflect.Slice && !layout.IsLocalSlice(p.Type):
			s.writable = append(s.writable, i)
		}
	}
	return s
}

// needsSignature reports whether a launch of f takes more than a check of each argument by itself.
func (f *goFunc) needsSignature() bool {
	hasPassed := f.compiled != nil && len(f.compiled.Passed) > 0
	return hasPassed || slices.ContainsFunc(f.parts, func(p part) bool { return p.Field != "" || layout.IsReadOnly(p.Type) })
}

// applySignature makes b, which is otherwise complete, take the arguments of f. A foreign
// kernel does so only if it has a parameter for each part, since f may stand in for it more loosely.
func (b *Bound) applySignature(f *goFunc) {
	if f == nil || !f.needsSignature() || !b.takes(len(f.parts)) {
		return
	}
	b.signature = newSignature(f)
	flat := *b
	b.flat = &flat
	b.arity = -1
}

// packParts is Pack for a kernel that has a signature.
func (l *Packer) packParts(b *Bound, grid *Grid, args []any, a *pool.Access) error {
	s := b.signature
	if len(args) != len(s.structs) {
		return b.refuse(fmt.Errorf("got %d arguments, want the %d that follow the group in its Go function", len(args), len(s.structs)))
	}
	// This array must be assigned to directly, or the arguments of every launch would escape to the heap.
	var parts [maxParts]eface
	n := 0
	for i := range args {
		arg := *(*eface)(unsafe.Pointer(&args[i]))
		if s.structs[i] == nil {
			parts[n] = arg
			n++
			continue
		}
		fit := s.structs[i].last.Load()
		if fit == nil || fit.typ != arg.typ {
			var err error
			fit, err = b.fitStruct(i, reflect.TypeOf(args[i]))
			if err != nil {
				return err
			}
		}
		for _, f := range fit.fields {
			parts[n] = eface{f.typ, unsafe.Add(arg.data, f.offset)}
			n++
		}
	}
	// Each part is an interface that points into its argument. Pack checks its type before it reads it.
	flat := (*[maxParts]any)(unsafe.Pointer(&parts))[:n]
	if err := l.Pack(b.flat, grid, flat, a); err != nil {
		return err
	}
	b.putPassed(l.Args)
	return b.checkApart(flat)
}

// fitStruct checks the shape of argument i, whose type is nil for nil. Pack checks the types of its parts.
func (b *Bound) fitStruct(i int, t reflect.Type) (*structFit, error) {
	p := b.signature.structs[i]
	if known, ok := p.all.Load(t); ok {
		p.last.Store(known.(*structFit))
		return known.(*structFit), nil
	}
	fields, err := matchShape(layout.Part{Type: t}, part{layout.Part{Type: p.typ}, i})
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", b.Name, err)
	}
	fit := &structFit{typeWord(t), fields}
	p.all.Store(t, fit)
	p.last.Store(fit)
	return fit, nil
}

// typeWord returns what an interface holds for a value of type t, which is the pointer behind t.
func typeWord(t reflect.Type) uintptr { return reflect.ValueOf(t).Pointer() }

// matchShape returns where got has each part of want.
func matchShape(got layout.Part, want part) (fields []field, err error) {
	if !layout.HoldsSlices(want.Type) {
		return []field{{typeWord(got.Type), got.Offset}}, nil
	}
	if err := compareFields(got.Type, want.Type); err != nil {
		return nil, fmt.Errorf("%s: %w: got %s, want a struct with the fields of %s: %w", want, devices.ErrBadArgument, typeName(got.Type), want.Type, err)
	}
	gotFields := layout.Fields(got.Type)
	for i, f := range layout.Fields(want.Type) {
		inner, err := matchShape(got.Inner(gotFields[i]), part{want.Inner(f), want.param})
		if err != nil {
			return nil, err
		}
		fields = append(fields, inner...)
	}
	return fields, nil
}

// compareFields says why got's fields cannot stand for want's. They are matched in
// order, and may have other names, but one that has the name of another is surely out of place.
func compareFields(got, want reflect.Type) error {
	switch {
	case got != nil && got.Kind() == reflect.Pointer:
		return errStructAddress
	case got == nil || got.Kind() != reflect.Struct || pool.Elem(got) != nil || isLocal(got):
		return errNoStruct
	}
	gotFields, wantFields := layout.Fields(got), layout.Fields(want)
	for i, f := range gotFields {
		at := slices.IndexFunc(wantFields, func(w reflect.StructField) bool { return w.Name == f.Name })
		switch {
		case i >= len(wantFields):
			return fmt.Errorf("its field %s is one too many", f.Name)
		case at >= 0 && at != i:
			return fmt.Errorf("its field %s is in the place of %s", f.Name, wantFields[i].Name)
		}
	}
	if len(gotFields) < len(wantFields) {
		return fmt.Errorf("it has no field for %s", wantFields[len(gotFields)].Name)
	}
	return nil
}

var (
	errStructAddress = errors.New("pass the struct, not its address")
	errNoStruct      = errors.New("it has a memory.Buffer in the place of each slice")
)
