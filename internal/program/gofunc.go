package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// Group is a kernels.Group.
type Group struct{ state *driver.Group }

// State returns the group's place in its grid.
func (g Group) State() *driver.Group { return g.state }

// goFunc is a kernel written in Go.
type goFunc struct {
	f reflect.Value
	// params describes each of parts.
	params []images.Param
	parts  []part
	// compiled is set if the images were compiled from f.
	compiled *manifest.Kernel
}

func newGoFunc(f any) (*goFunc, error) {
	v := reflect.ValueOf(f)
	if v.Kind() != reflect.Func || v.IsNil() {
		return nil, fmt.Errorf("it is %T, and must be a function that is not nil", f)
	}
	t := v.Type()
	if t.NumIn() == 0 || t.In(0).Kind() != reflect.Struct || !reflect.TypeFor[Group]().ConvertibleTo(t.In(0)) {
		return nil, errors.New("its first parameter must be a kernels.Group")
	}
	if t.NumOut() > 0 || t.IsVariadic() {
		return nil, errors.New("it must have no result, and not be variadic")
	}
	g := &goFunc{f: v}
	for i := 1; i < t.NumIn(); i++ {
		if err := g.addParam(i-1, t.In(i)); err != nil {
			return nil, fmt.Errorf("parameter %d after the group: %w", i, err)
		}
	}
	if g.needsSignature() && len(g.parts) > maxParts {
		return nil, fmt.Errorf("its parameters hold %d slices and values, and with a struct of slices or a kernels.ReadOnly the limit is %d", len(g.parts), maxParts)
	}
	return g, nil
}

func (g *goFunc) addParam(index int, t reflect.Type) error {
	for _, p := range layout.Parts(t) {
		described, err := describeParam(p.Type)
		if err != nil && p.Field != "" {
			return fmt.Errorf("field %s: %w", p.Field, err)
		}
		if err != nil {
			return err
		}
		g.params = append(g.params, images.Param{Type: described})
		g.parts = append(g.parts, part{p, index})
	}
	return nil
}

func describeParam(t reflect.Type) (*images.Type, error) {
	if t.Kind() != reflect.Slice {
		return layout.Of(t)
	}
	elem, err := layout.Of(t.Elem())
	kind := images.Pointer
	if layout.IsLocalSlice(t) {
		kind = images.Local
	}
	return &images.Type{Kind: kind, Size: 8, Align: 8, Elem: elem}, err
}

// binder turns packed arguments back into Go values.
func (g *goFunc) binder(slots []driver.Slot) driver.GoFunc {
	t := g.f.Type()
	return func(l *driver.Launch, group *driver.Group) func() {
		in := make([]reflect.Value, t.NumIn())
		in[0] = reflect.ValueOf(Group{group}).Convert(t.In(0))
		spans := l.Spans
		for i, slot := range slots {
			p, packed := &g.parts[i], l.Args[slot.Offset:][:slot.Size]
			var value reflect.Value
			switch slot.Kind {
			case driver.PointerSlot:
				// The span is aligned Go memory, and the element holds no pointers.
				value = reflect.SliceAt(p.Type.Elem(), spans[0].Host, spans[0].Size/int(p.Type.Elem().Size())).Convert(p.Type)
				spans = spans[1:]
			case driver.LocalSlot:
				n := int(binary.LittleEndian.Uint64(packed)) / int(p.Type.Elem().Size())
				value = reflect.MakeSlice(p.Type, n, n)
			default:
				value = reflect.New(p.Type)
				copy(pointeeBytes(value), packed)
				value = value.Elem()
			}
			param := &in[p.param+1]
			if p.Field == "" {
				*param = value
				continue
			}
			if !param.IsValid() {
				*param = reflect.New(t.In(p.param + 1)).Elem()
			}
			p.In(*param).Set(value)
		}
		return func() { g.f.Call(in) }
	}
}
