// Package ffi loads C libraries and calls them without cgo. It alone imports
// purego.
package ffi

import (
	"context"
	"fmt"
	"log/slog"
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

// Block is room for one call at a time. It starts with the arguments.
type Block [MaxArgs + 3]uintptr

// The rest of a Block, which the assembly knows too.
const (
	procAt = MaxArgs + iota
	preludeAt
	preludeArgAt
)

// CallWith calls p without allocating. Its args hold only numbers, and native
// or pinned addresses.
func (c *Caller[S]) CallWith(b *Block, p *Proc, args ...uintptr) S {
	if len(args) > MaxArgs {
		panic("ffi: too many arguments for " + p.Name)
	}
	for i, arg := range args { //nolint:staticcheck // quicker than copy, for so few
		b[i] = arg
	}
	return c.CallBlock(b, p)
}

// CallBlock is CallWith for arguments that are already in b, where they stay.
func (c *Caller[S]) CallBlock(b *Block, p *Proc) S {
	if c.Prepare(b, p) {
		return S(invoke(b))
	}
	return c.callSlowly(b, p)
}

// Prepare readies b for any number of calls of p through [Block.Call], which
// does nothing else. It reports false if the calls must be traced, or p is missing.
func (c *Caller[S]) Prepare(b *Block, p *Proc) bool {
	b[procAt], b[preludeAt], b[preludeArgAt] = p.Addr, 0, c.PreludeArg
	if c.Prelude != nil {
		b[preludeAt] = c.Prelude.Addr
	}
	return c.Trace == nil && p.Present()
}

// Call makes the call that b was prepared for, with the arguments that b has now.
func (b *Block) Call() uint32 { return invoke(b) }

func (c *Caller[S]) callSlowly(b *Block, p *Proc) S {
	if !p.Present() {
		panic("ffi: the library lacks " + p.Name)
	}
	start := time.Now()
	status := S(invoke(b))
	c.Trace.LogAttrs(context.Background(), slog.LevelDebug, "driver call", slog.String("call", p.Name),
		slog.String("result", status.String()), slog.Duration("took", time.Since(start)))
	return status
}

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
