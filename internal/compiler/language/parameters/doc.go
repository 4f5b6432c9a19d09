// Package parameters has kernels that are generic, take structs of slices or
// kernels.ReadOnly, or need much group memory. Its tests run them on the device in
// HOIST_DEVICE, or else kerneltest, and on the CPU. Its bindings are committed, so
// the test binary runs on a machine with no Go.
package parameters

//go:generate go tool hoist gen
