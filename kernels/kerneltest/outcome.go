package kerneltest

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// outcome runs the kernel on one device, and returns a slice with what it left in
// each subject. The user's memory is as before. The engine frees all that this makes.
func (c *comparison) outcome(ctx context.Context, dev devices.Device, grid kernels.Grid) ([]reflect.Value, error) {
	s, err := queue.NewStream(dev)
	if err != nil {
		return nil, err
	}
	if dev == c.cpu {
		defer c.borrowGlobals()()
	}
	buffers := map[*subject]memory.Buffer[byte]{}
	for _, subject := range c.subjects {
		buffers[subject], err = c.upload(s, subject)
		if err != nil {
			return nil, err
		}
	}
	if err := s.Launch(c.kernel, grid, withBuffers(c.args, buffers)...); err != nil {
		return nil, err
	}
	var results []reflect.Value
	for _, subject := range c.subjects {
		result := reflect.MakeSlice(subject.slice.Type(), subject.slice.Len(), subject.slice.Len())
		if err := queue.Download(s, bytesOf(result), buffers[subject]); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, s.Sync(ctx)
}

// withBuffers returns what a launch takes for args, or for the fields of one.
func withBuffers(args []any, buffers map[*subject]memory.Buffer[byte]) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case *subject:
			args[i] = typedBuffer(buffers[arg], arg.slice.Type().Elem())
		case fields:
			args[i] = structOf(withBuffers(arg, buffers))
		}
	}
	return args
}

// globalsMu guards the Go variables of all programs' globals among comparisons, since the CPU works on those.
var globalsMu sync.Mutex

// borrowGlobals keeps other comparisons from the Go variables, until restore has given them their
// present values again. That writes only those that have changed, since other tests may be reading the rest.
func (c *comparison) borrowGlobals() (restore func()) {
	if !slices.ContainsFunc(c.subjects, (*subject).isGlobal) {
		return func() {}
	}
	globalsMu.Lock()
	saved := map[*subject][]byte{}
	for _, s := range c.subjects {
		if s.isGlobal() {
			saved[s] = bytes.Clone(bytesOf(s.slice))
		}
	}
	return func() {
		defer globalsMu.Unlock()
		for s, before := range saved {
			if now := bytesOf(s.slice); !bytes.Equal(now, before) {
				copy(now, before)
			}
		}
	}
}

// upload returns a subject's memory on the stream's device, which has its first values.
func (c *comparison) upload(s *queue.Stream, subject *subject) (memory.Buffer[byte], error) {
	if subject.isGlobal() {
		return c.uploadGlobal(s, subject)
	}
	data := bytesOf(subject.slice)
	b, err := memory.Alloc[byte](s.Device(), len(data))
	if err != nil {
		return b, err
	}
	return b, queue.Upload(s, b, data)
}

// uploadGlobal has nothing to copy on the CPU, whose global is the Go variable.
func (c *comparison) uploadGlobal(s *queue.Stream, subject *subject) (memory.Buffer[byte], error) {
	b, err := c.globalOn(s.Device(), subject.global)
	if err != nil || s.Device() == c.cpu {
		return b, err
	}
	globalsMu.Lock()
	data := bytes.Clone(bytesOf(subject.slice))
	globalsMu.Unlock()
	return b, queue.Upload(s, b, data)
}

func (c *comparison) globalOn(dev devices.Device, name string) (memory.Buffer[byte], error) {
	d, err := device.Of(dev)
	if err != nil {
		return memory.Buffer[byte]{}, err
	}
	ref, err := (*program.Handle)(c.program).Program().Global(d, name)
	return memory.Buffer[byte](pool.As[byte](ref)), err
}

// typedBuffer returns what a launch takes for a buffer of the given elements. No
// memory.Buffer can be made for a type that is known only now, but pool.Elem takes any struct of its shape.
func typedBuffer(b memory.Buffer[byte], elem reflect.Type) any {
	typed := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Elem", Type: reflect.ArrayOf(0, reflect.PointerTo(elem))},
		{Name: "Ref", Type: reflect.TypeFor[pool.Ref]()},
	})).Elem()
	typed.Field(1).Set(reflect.ValueOf(pool.Typed[byte](b).Ref()))
	return typed.Interface()
}
