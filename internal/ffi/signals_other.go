//go:build !linux || !(amd64 || arm64)

package ffi

// GuardSignals runs f. Only Linux's drivers install signal handlers.
func GuardSignals(f func()) { f() }

// AdmitFaultHandler runs f.
func AdmitFaultHandler(f func()) { f() }
