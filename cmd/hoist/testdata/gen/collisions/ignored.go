//go:build ignore

package other

type Kernels int
