// Package fakedriver is a GPU driver written in Go, for tests. It stands in for
// the CUDA back end and looks the same from above: device memory that the host
// cannot reach, a counter that must be polled, graphs that may be patched while
// they run, and eight hardware queues. A test can stall it, slow it down, make
// its calls fail, and lose it.
//
//	gpu := fakedriver.Use(t).GPU(0)
//	eng, err := engine.Open(engine.Options{}) // cuda:0 and host:0
//	release := gpu.Stall()
//	gpu.Fail(fakedriver.Copy, 2, devices.ErrOutOfMemory)
//
// It has no compiler. It takes PTX images, and runs the Go function that has a
// kernel's name. It knows Hoist's own kernels and those of package testkernels,
// and [Driver.Learn] adds more. It runs the fused entry of a kernel with the same
// function, row by row.
//
// It is strict. A breach of the contract in package driver is recorded as a
// violation, and so is whatever is left open when a device closes. Unlike
// CUDA's, its frees do not wait for the device, since that would hide a free
// that comes too early.
//
// One mutex, Driver.mu, guards all that changes in a Driver, its GPUs and their
// objects, unless a field says otherwise. Each busy hardware queue has a
// goroutine, which gives up the mutex while it runs a command.
package fakedriver
