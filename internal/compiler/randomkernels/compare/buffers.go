package compare

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// caster gives a buffer of bytes the type that a kernel's parameter needs.
type caster func(memory.Buffer[byte]) (any, error)

// casters has one for each type of element, by its name in a kernel.
var casters = map[string]caster{}

func addCaster[T any]() {
	casters[reflect.TypeFor[T]().String()] = func(b memory.Buffer[byte]) (any, error) { return memory.Cast[T](b) }
}

func addCasters[T any]() {
	addCaster[T]()
	addCaster[[4]T]()
	addCaster[lib.Duo[T]]()
	addCaster[lib.Quad[T]]()
}

func init() {
	for _, add := range []func(){
		addCasters[uint8], addCasters[uint16], addCasters[uint32], addCasters[uint64], addCaster[uint], addCaster[uintptr],
		addCaster[int8], addCaster[int16], addCaster[int32], addCaster[int64], addCaster[int], addCaster[float32], addCaster[float64],
	} {
		add()
	}
}

// arguments are a kernel's Args, for one launch on one device.
type arguments struct {
	stream *queue.Stream
	// sources and allocations have an element for each distinct buffer.
	sources     []*randomkernels.Buffer
	allocations []memory.Buffer[byte]
}

// convert returns what a launch takes for each of args.
func (a *arguments) convert(args []any) (values []any, err error) {
	for _, arg := range args {
		switch given := arg.(type) {
		case *randomkernels.Buffer:
			arg, err = a.view(given)
		case randomkernels.Struct:
			arg, err = a.structOf(given)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, arg)
	}
	return values, nil
}

func (a *arguments) structOf(given randomkernels.Struct) (any, error) {
	values, err := a.convert(given)
	if err != nil {
		return nil, err
	}
	var fields []reflect.StructField
	for i, value := range values {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeOf(value)})
	}
	whole := reflect.New(reflect.StructOf(fields)).Elem()
	for i, value := range values {
		whole.Field(i).Set(reflect.ValueOf(value))
	}
	return whole.Interface(), nil
}

// view returns the part of b that the kernel is given.
func (a *arguments) view(b *randomkernels.Buffer) (any, error) {
	if !slices.Contains(a.sources, b) {
		allocation, err := upload(a.stream, b.Data)
		if err != nil {
			return nil, err
		}
		a.sources = append(a.sources, b)
		a.allocations = append(a.allocations, allocation)
	}
	inner, err := a.allocations[slices.Index(a.sources, b)].View(b.Margin, len(b.Data)-b.Margin)
	if err != nil {
		return nil, err
	}
	return casters[b.Element](inner)
}

// download returns the buffers as they are now.
func (a *arguments) download(ctx context.Context) ([]*randomkernels.Buffer, error) {
	var now []*randomkernels.Buffer
	for i, b := range a.sources {
		after := *b
		after.Data = make([]byte, len(b.Data))
		now = append(now, &after)
		if err := queue.Download(a.stream, after.Data, a.allocations[i]); err != nil {
			return nil, err
		}
	}
	return now, a.stream.Sync(ctx)
}

func (a *arguments) close() {
	for _, allocation := range a.allocations {
		_ = allocation.Close()
	}
}

// bufferDifference describes the first, if there is one. If the elements are undefined, it compares only the margins.
func bufferDifference(got, want *randomkernels.Buffer, undefined bool) string {
	from, to := want.Margin, len(want.Data)-want.Margin
	if !bytes.Equal(got.Data[:from], want.Data[:from]) || !bytes.Equal(got.Data[to:], want.Data[to:]) {
		return "a byte outside the slice has changed"
	}
	if undefined {
		return ""
	}
	width, bits := 1, func(b []byte) uint64 { return uint64(b[0]) }
	switch want.Element {
	case "float32":
		width, bits = 4, func(b []byte) uint64 { return lib.Bits32(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
	case "float64":
		width, bits = 8, func(b []byte) uint64 { return lib.Bits64(math.Float64frombits(binary.LittleEndian.Uint64(b))) }
	}
	for at := from; at < to; at += width {
		if g, w := bits(got.Data[at:]), bits(want.Data[at:]); g != w {
			return fmt.Sprintf("byte %d of the []%s has %#x, and Go's has %#x", at-from, want.Element, g, w)
		}
	}
	return ""
}
