package kerneltest

import (
	"fmt"
	"reflect"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/program"
)

// fields stands for a struct that holds slices. It has what stands for each of its fields.
type fields []any

// convertStruct is convert for a parameter that holds slices.
func (c *comparison) convertStruct(name string, arg marked, param reflect.Type) (any, error) {
	value := reflect.ValueOf(arg.value)
	if !value.IsValid() || !value.Type().AssignableTo(param) {
		return nil, fmt.Errorf("got %T, want %s", arg.value, param)
	}
	whole := reflect.New(param).Elem()
	whole.Set(value)
	return c.convertPart(name, arg.leeway, whole, layout.Part{Type: param})
}

// convertPart returns what stands for a part of whole, which is the argument of that name.
func (c *comparison) convertPart(name string, allowed leeway, whole reflect.Value, part layout.Part) (any, error) {
	value := part.In(whole)
	switch {
	case layout.IsLocalSlice(part.Type):
		return program.LocalOf(value.Len() * int(part.Type.Elem().Size())), nil
	case part.Type.Kind() == reflect.Slice:
		s, err := c.addSubject(&subject{name: name + "." + part.Field, slice: value, leeway: allowed})
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", part.Field, err)
		}
		return s, nil
	case !layout.HoldsSlices(part.Type):
		return value.Interface(), nil
	}
	var all fields
	for _, f := range layout.Fields(part.Type) {
		converted, err := c.convertPart(name, allowed, whole, part.Inner(f))
		if err != nil {
			return nil, err
		}
		all = append(all, converted)
	}
	return all, nil
}

// structOf returns a struct with a field for each value. Their names are ones that a kernel's struct is unlikely to have elsewhere.
func structOf(values []any) any {
	var described []reflect.StructField
	for i, v := range values {
		described = append(described, reflect.StructField{Name: fmt.Sprint("ComparedField", i), Type: reflect.TypeOf(v)})
	}
	out := reflect.New(reflect.StructOf(described)).Elem()
	for i, v := range values {
		out.Field(i).Set(reflect.ValueOf(v))
	}
	return out.Interface()
}
