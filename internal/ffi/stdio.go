package ffi

import (
	"runtime"
	"sync"
)

var fflush = sync.OnceValue(func() *Proc {
	var libc struct {
		Flush Proc `c:"fflush"`
	}
	name := "libc.so.6"
	if runtime.GOOS == "windows" {
		name = "ucrtbase.dll"
	}
	_ = Load(name, &libc) // which leaves the function absent
	return &libc.Flush
})

// FlushOutput writes out what C's stdio has buffered, which Go's exit would drop.
func FlushOutput() {
	if p := fflush(); p.Present() {
		CallWord(p, 0)
	}
}
