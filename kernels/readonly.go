package kernels

// ReadOnly is a Go kernel's parameter, or a field of one, for a buffer that the
// kernel promises not to write. A GPU may then read it through a faster cache.
//
// hoist gen refuses a kernel that could write to it. A launch fails with
// devices.ErrBadArgument if its buffer overlaps that of another of the kernel's
// slices, unless that is ReadOnly too. Nothing else may change the buffer while the kernel runs.
type ReadOnly[T any] []T
