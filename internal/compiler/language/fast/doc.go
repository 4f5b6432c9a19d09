// Package fast has kernels that use the parts of the language that exist for
// speed: per-item variables, collectives, relaxed atomics, wide copies, special
// instructions and hints. Its tests compare the device in HOIST_DEVICE, or else
// kerneltest, with the CPU and with known values. Its bindings are committed, so
// the test binary runs on a machine with no Go.
//
// Most kernels are unchecked. That keeps the image small, and leaves no barrier
// for a check's sake that could hide a missing one. kerneltest checks them all the same.
package fast

//go:generate go tool hoist gen
