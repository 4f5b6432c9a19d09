package kerneltest

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/layout"
)

// Within marks a slice for [Compare]. Its floats may differ from the Go function's
// by tolerance times their size, or by tolerance if they are smaller than 1. That
// suits sums that cancel, since a CPU may fuse what the checking device does not.
// Given a struct, it marks each slice in that.
func Within(slice any, tolerance float64) any {
	s := mark(slice)
	s.tolerance = tolerance
	return s
}

// Unordered marks a slice for [Compare]. Its elements may be in another order than
// the Go function's, as they are where an atomic hands out their places. Given a struct,
// it marks each slice in that.
func Unordered(slice any) any {
	s := mark(slice)
	s.unordered = true
	return s
}

// leeway is how a slice's results may differ.
type leeway struct {
	tolerance float64
	unordered bool
}

// marked is an argument with its leeway.
type marked struct {
	value any
	leeway
}

func mark(arg any) marked {
	if m, ok := arg.(marked); ok {
		return m
	}
	return marked{value: arg}
}

// subject is memory that both runs of a comparison get a copy of.
type subject struct {
	// name is for reports, and global is the name of the variable if it is one.
	name, global string
	// slice is the user's memory, with the first values.
	slice reflect.Value
	leeway
}

func (s *subject) isGlobal() bool { return s.global != "" }

// globalSubject takes a pointer to a variable.
func globalSubject(name string, pointer any) *subject {
	variable := reflect.ValueOf(pointer).Elem()
	s := &subject{name: "global " + name, global: name}
	if variable.Kind() == reflect.Array {
		s.slice = variable.Slice(0, variable.Len())
	} else {
		s.slice = reflect.SliceAt(variable.Type(), variable.Addr().UnsafePointer(), 1)
	}
	return s
}

// bytesOf is sound because the engine has loaded a kernel that takes such a slice, whose elements then hold no pointers.
func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// addArguments takes those for a kernel whose Go function has the given type.
func (c *comparison) addArguments(function reflect.Type, args []any) error {
	if want := function.NumIn() - 1; len(args) != want {
		return fmt.Errorf("got %d arguments, want the %d that follow the group in %s", len(args), want, function)
	}
	for i, arg := range args {
		name := fmt.Sprint("argument ", i+1)
		converted, err := c.convert(name, mark(arg), function.In(i+1))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		c.args = append(c.args, converted)
	}
	return nil
}

// convert returns what stands for an argument in c.args. The launch checks what this does not.
func (c *comparison) convert(name string, arg marked, param reflect.Type) (any, error) {
	value := reflect.ValueOf(arg.value)
	takesBuffer := param.Kind() == reflect.Slice && !layout.IsLocalSlice(param)
	switch {
	case layout.HoldsSlices(param):
		return c.convertStruct(name, arg, param)
	case !takesBuffer && arg.leeway != leeway{}:
		return nil, errors.New("only a slice can be Within a tolerance, or Unordered")
	case !takesBuffer:
		return convertNumber(arg.value, param)
	case arg.value == nil:
		value = reflect.Zero(param)
	case value.Kind() != reflect.Slice || value.Type().Elem() != param.Elem():
		return nil, fmt.Errorf("got %s, want %s", value.Type(), param)
	}
	return c.addSubject(&subject{name: name, slice: value, leeway: arg.leeway})
}

// addSubject returns s, or the earlier subject that is the same slice.
func (c *comparison) addSubject(s *subject) (*subject, error) {
	start, size := s.slice.Pointer(), uintptr(len(bytesOf(s.slice)))
	for _, other := range c.subjects {
		itsStart, itsSize := other.slice.Pointer(), uintptr(len(bytesOf(other.slice)))
		switch {
		case max(start, itsStart) >= min(start+size, itsStart+itsSize):
		case start == itsStart && size == itsSize && s.slice.Type().Elem() == other.slice.Type().Elem():
			other.tolerance = max(other.tolerance, s.tolerance)
			other.unordered = other.unordered || s.unordered
			return other, nil
		default:
			return nil, fmt.Errorf("it overlaps a part of %s: use Open, and views of one buffer", other.name)
		}
	}
	c.subjects = append(c.subjects, s)
	return s, nil
}

// convertNumber gives a number the parameter's type, as Go does to a constant. It returns anything else as it is.
func convertNumber(arg any, param reflect.Type) (any, error) {
	value := reflect.ValueOf(arg)
	if isComplex(param.Kind()) {
		return convertToComplex(arg, param), nil
	}
	if !isReal(value.Kind()) || !isReal(param.Kind()) {
		return arg, nil
	}
	converted := value.Convert(param)
	keepsValue := converted.Convert(value.Type()).Equal(value) && isNegative(converted) == isNegative(value)
	isRounded := converted.CanFloat() && !math.IsInf(converted.Float(), 0)
	if !keepsValue && !isRounded {
		return nil, fmt.Errorf("%v does not fit %s", arg, param)
	}
	return converted.Interface(), nil
}

// convertToComplex is convertNumber for a complex parameter.
func convertToComplex(arg any, param reflect.Type) any {
	value := reflect.ValueOf(arg)
	if isReal(value.Kind()) {
		realPart := value.Convert(reflect.TypeFor[float64]()).Float()
		value = reflect.ValueOf(complex(realPart, 0))
	}
	if !isComplex(value.Kind()) {
		return arg
	}
	return value.Convert(param).Interface()
}

func isComplex(k reflect.Kind) bool { return k == reflect.Complex64 || k == reflect.Complex128 }

func isReal(k reflect.Kind) bool { return k >= reflect.Int && k <= reflect.Float64 }

func isNegative(v reflect.Value) bool {
	return v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0
}
