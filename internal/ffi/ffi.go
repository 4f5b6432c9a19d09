// Package ffi loads C libraries and calls them without cgo. It alone imports
// purego.
package ffi

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"strings"
	"time"
	"unsafe"
)

// Proc is a C function. The zero Addr means that the library lacks it.
type Proc struct {
	Name string
	Addr uintptr
}

// Present reports whether the library has the function.
func (p *Proc) Present() bool { return p.Addr != 0 }

// Load opens a library for the life of the process, since drivers do not
// survive being unloaded, and fills table: a pointer to a struct of Procs,
// each tagged `c:"name"` or `c:"name,optional"`.
func Load(library string, table any) error {
	// The reason for a failure is kept with the thread, and fetched by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := open(library)
	if err != nil {
		return fmt.Errorf("library not found: %w", err)
	}
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("c"), ",optional")
		proc := Proc{Name: name, Addr: lookup(handle, name)}
		if !proc.Present() && !optional {
			return fmt.Errorf("%s is too old: it lacks %s", library, name)
		}
		value.Set(reflect.ValueOf(proc))
	}
	return nil
}

// Status is a library's type of result. Zero is success.
type Status interface {
	~uint32
	fmt.Stringer
}

// Caller makes calls. Its zero value neither traces nor has a prelude.
type Caller[S Status] struct {
	// Trace, if set, logs each call.
	Trace *slog.Logger
	// Prelude, if set, is called with PreludeArg before each call, on the same
	// thread. If it fails, its status is the result.
	Prelude    *Proc
	PreludeArg uintptr
}

// Call calls p. Go pointers among args are moved to the heap and kept alive,
// provided that the call expression itself converts them to uintptr.
//
//go:uintptrescapes
func (c *Caller[S]) Call(p *Proc, args ...uintptr) S {
	return c.CallWith(new(Block), p, args...)
}

// MaxArgs bounds the arguments of a call.
const MaxArgs = 12

// Block is room for the arguments of one call at a time.
type Block [MaxArgs + 3]uintptr

// CallWith calls p without allocating. Its args hold only numbers, and native
// or pinned addresses.
func (c *Caller[S]) CallWith(b *Block, p *Proc, args ...uintptr) S {
	if !p.Present() {
		panic("ffi: the library lacks " + p.Name)
	}
	if len(args) > MaxArgs {
		panic("ffi: too many arguments for " + p.Name)
	}
	n := copy(b[:], args)
	if c.Trace == nil {
		return c.call(b, p, n)
	}
	start := time.Now()
	status := c.call(b, p, n)
	c.Trace.LogAttrs(context.Background(), slog.LevelDebug, "driver call", slog.String("call", p.Name),
		slog.String("result", status.String()), slog.Duration("took", time.Since(start)))
	return status
}

func (c *Caller[S]) call(b *Block, p *Proc, n int) S {
	if c.Prelude != nil {
		return S(callAfter(c.Prelude.Addr, c.PreludeArg, p.Addr, b, n))
	}
	return S(call(p.Addr, b[:n]))
}

// call drops the upper half of the result register, which holds junk.
func call(fn uintptr, args []uintptr) uint32 { return uint32(callWord(fn, args)) }

// CallWord calls a function that returns a pointer, a 64-bit number or nothing,
// rather than a status. It treats args as Call does.
//
//go:uintptrescapes
func CallWord(p *Proc, args ...uintptr) uintptr { return callWord(p.Addr, args) }

// CString returns s with a NUL after it.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString returns what b holds before its first NUL.
func GoString(b []byte) string {
	s, _, _ := strings.Cut(string(b), "\x00")
	return s
}

// StringAt copies the C string at a native address. It returns "" for zero.
func StringAt(addr uintptr) string {
	if addr == 0 {
		return ""
	}
	// The memory is not Go's, so it cannot move, and is read no further than its NUL.
	start := *(*unsafe.Pointer)(unsafe.Pointer(&addr))
	n := 0
	for *(*byte)(unsafe.Add(start, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(start), n))
}
