// Package hoist is the root of Hoist, which runs a Go program's heavy work on
// GPUs with no cgo and no SDK. It has no code. These packages do:
//
//   - [github.com/hoist-gpu/hoist/engine] opens the devices. Start there.
//   - [github.com/hoist-gpu/hoist/memory] allocates typed buffers.
//   - [github.com/hoist-gpu/hoist/queue] has streams, jobs and batchers.
//   - [github.com/hoist-gpu/hoist/algo] has ready algorithms, such as sorts and products.
//   - [github.com/hoist-gpu/hoist/kernels] is for writing and loading kernels.
//   - [github.com/hoist-gpu/hoist/devices] describes devices, and has the kinds of error.
//
// The folder docs holds the manual, which begins with guides/tutorial.md.
package hoist
