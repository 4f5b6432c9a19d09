package fakedriver

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/kernels"
)

// frame holds the Go arguments of one running launch. Frames are reused and
// their values overwritten, so that running a kernel allocates nothing.
type frame struct {
	group driver.Group
	// in has the group, and then an addressable value for each param.
	in []reflect.Value
	// local has the memory of each local param.
	local [][]byte
}

func (f *form) takeFrame() *frame {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.idle) > 0 {
		fr := f.idle[len(f.idle)-1]
		f.idle = f.idle[:len(f.idle)-1]
		return fr
	}
	fr := &frame{local: make([][]byte, len(f.params))}
	// A kernels.Group is a pointer to a driver.Group in a struct. Only package
	// program can make one by name, and it does so only for a driver.GoRunner.
	state := &fr.group
	fr.in = append(fr.in, reflect.ValueOf(*(*kernels.Group)(unsafe.Pointer(&state))))
	for i := range f.params {
		fr.in = append(fr.in, reflect.New(f.f.Type().In(i+1)).Elem())
	}
	return fr
}

func (f *form) putFrame(fr *frame) {
	for _, v := range fr.in[1:] {
		v.SetZero() // An idle frame must not keep freed memory alive.
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, fr)
}

// run runs the groups of a launch in turn, up to the first that panics. It
// returns that panic, unless the kernel has a check to report it with.
func (f *form) run(args []byte, groups, size [3]uint32, m *Memory) error {
	fr := f.takeFrame()
	defer f.putFrame(fr)
	f.bind(fr, args, m)
	var codeWord []byte
	if len(f.checks) > 0 {
		codeWord = m.At(binary.LittleEndian.Uint64(args[len(args)-8:]), 4)
	}
	var failure error
	guard.Run(func() error {
		f.runGroups(fr, groups, size)
		return nil
	}, func(err error) { failure = err })
	if failure == nil {
		return nil
	}
	code := f.codeOf(failure)
	if code == 0 {
		return failure
	}
	binary.LittleEndian.PutUint32(codeWord, code)
	return nil
}

func (f *form) runGroups(fr *frame, groups, size [3]uint32) {
	g := &fr.group
	for axis := range 3 {
		g.Count[axis] = int(groups[axis])
		g.Size[axis] = int(size[axis])
	}
	for z := range g.Count[2] {
		for y := range g.Count[1] {
			for x := range g.Count[0] {
				g.ID = [3]int{x, y, z}
				for _, local := range fr.local {
					clear(local)
				}
				f.f.Call(fr.in)
			}
		}
	}
}

// bind uses the arguments' bytes alone, and not the launch's spans, as a GPU does.
func (f *form) bind(fr *frame, args []byte, m *Memory) {
	word := func(offset int) uint64 { return binary.LittleEndian.Uint64(args[offset:]) }
	for i, p := range f.params {
		v := fr.in[i+1]
		switch p.kind {
		case memoryParam:
			v.Set(reflect.ValueOf(m))
		case valueParam:
			copy(bytesOf(v), args[p.offset:])
		case localParam:
			size := int(word(p.offset))
			if p.lengthAt != 0 {
				size = int(word(p.lengthAt)) * elemSize(v)
			}
			fr.local[i] = slices.Grow(fr.local[i][:0], wordAligned(size))[:size]
			setSlice(v, fr.local[i])
		case sliceParam:
			switch addr := word(p.offset); {
			case addr == 0:
				v.SetZero()
			case p.lengthAt != 0:
				setSlice(v, m.At(addr, int(word(p.lengthAt))*elemSize(v)))
			default:
				setSlice(v, m.from(uintptr(addr)))
			}
		}
	}
}

func elemSize(slice reflect.Value) int { return int(slice.Type().Elem().Size()) }

// setSlice points an addressable slice at data. That is sound because every
// slice has one header, the elements hold no pointers, and Hoist checks alignment.
func setSlice(slice reflect.Value, data []byte) {
	n := len(data) / elemSize(slice)
	*(*[]byte)(slice.Addr().UnsafePointer()) = data[:n:n]
}

// codeOf returns the code of the check that a panic stands for, or zero.
func (f *form) codeOf(failure error) uint32 {
	var panicked *devices.PanicError
	if !errors.As(failure, &panicked) {
		return 0
	}
	var sameReason uint32
	for _, code := range slices.Sorted(maps.Keys(f.checks)) {
		lines := strings.Split(f.checks[code], "\n")
		if !strings.HasPrefix(fmt.Sprint(panicked.Value), lines[0]) {
			continue
		}
		if len(lines) > 1 && strings.Contains(panicked.Stack, "/"+lines[1]) {
			return code
		}
		// A form that stands in for the compiled function has other lines.
		sameReason = code
	}
	return sameReason
}
