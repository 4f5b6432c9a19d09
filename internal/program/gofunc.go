package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"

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
	f      reflect.Value
	params []images.Param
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
		described, err := describeParam(t.In(i))
		if err != nil {
			return nil, fmt.Errorf("parameter %d after the group: %w", i, err)
		}
		g.params = append(g.params, images.Param{Type: described})
	}
	return g, nil
}

func describeParam(t reflect.Type) (*images.Type, error) {
	if t.Kind() != reflect.Slice {
		return layout.Of(t)
	}
	elem, err := layout.Of(t.Elem())
	kind := images.Pointer
	if strings.HasSuffix(t.PkgPath(), "/hoist/kernels") && strings.HasPrefix(t.Name(), "LocalSlice[") {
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
			param, packed := t.In(i+1), l.Args[slot.Offset:][:slot.Size]
			switch slot.Kind {
			case driver.PointerSlot:
				// The span is aligned Go memory, and the element holds no pointers.
				in[i+1] = reflect.SliceAt(param.Elem(), spans[0].Host, spans[0].Size/int(param.Elem().Size())).Convert(param)
				spans = spans[1:]
			case driver.LocalSlot:
				n := int(binary.LittleEndian.Uint64(packed)) / int(param.Elem().Size())
				in[i+1] = reflect.MakeSlice(param, n, n)
			default:
				value := reflect.New(param)
				copy(pointeeBytes(value), packed)
				in[i+1] = value.Elem()
			}
		}
		return func() { g.f.Call(in) }
	}
}
