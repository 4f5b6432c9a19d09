package main

import (
	"fmt"

	"github.com/ebitengine/purego"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// These are from cublas_api.h and library_types.h.
const (
	noTranspose      = 0  // CUBLAS_OP_N
	realFloat32      = 0  // CUDA_R_32F
	realFloat16      = 2  // CUDA_R_16F
	computeFloat32   = 68 // CUBLAS_COMPUTE_32F
	defaultAlgorithm = -1 // CUBLAS_GEMM_DEFAULT
)

// cublas is the library, bound without cgo, and one handle of it. It serves one stream at a time.
type cublas struct {
	create     func(handle *uintptr) int32
	destroy    func(handle uintptr) int32
	setStream  func(handle, stream uintptr) int32
	statusName func(status int32) string
	gemm       func(handle uintptr, opA, opB, m, n, k int32, alpha *float32, a uintptr, typeA, strideA int32,
		b uintptr, typeB, strideB int32, beta *float32, c uintptr, typeC, strideC, compute, algorithm int32) int32

	// handle is zero until the first product. stream is the one that it was last given.
	handle, stream uintptr
}

// loadCUBLAS opens the first of the libraries that is installed.
func loadCUBLAS(names []string) (*cublas, error) {
	var library uintptr
	var err error
	for _, name := range names {
		if library, err = openLibrary(name); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("this example needs cuBLAS, which comes with NVIDIA's CUDA Toolkit, and found none of %v: %w", names, err)
	}
	c := new(cublas)
	purego.RegisterLibFunc(&c.create, library, "cublasCreate_v2")
	purego.RegisterLibFunc(&c.destroy, library, "cublasDestroy_v2")
	purego.RegisterLibFunc(&c.setStream, library, "cublasSetStream_v2")
	purego.RegisterLibFunc(&c.statusName, library, "cublasGetStatusName")
	purego.RegisterLibFunc(&c.gemm, library, "cublasGemmEx")
	return c, nil
}

func (c *cublas) check(call string, status int32) error {
	if status != 0 {
		return fmt.Errorf("%s returned %s", call, c.statusName(status))
	}
	return nil
}

// matMul enqueues dst = a × b, for matrices from algo.NewMatrix.
func (c *cublas) matMul(s *queue.Stream, dst algo.Matrix[float32], a, b algo.Matrix[kernels.Float16]) error {
	return s.Native(func(h queue.Handles) error {
		return c.enqueueProduct(h, int32(a.Rows), int32(b.Cols), int32(a.Cols))
	}, dst.Data, a.Data, b.Data)
}

// enqueueProduct takes the addresses of dst, a and b from h.
func (c *cublas) enqueueProduct(h queue.Handles, rows, cols, depth int32) error {
	if err := c.use(h.Stream); err != nil {
		return err
	}
	dst, a, b := h.Addresses[0], h.Addresses[1], h.Addresses[2]
	var alpha, beta float32 = 1, 0
	// cuBLAS stores by columns, so to it each matrix is transposed, and the factors change places.
	return c.check("cublasGemmEx", c.gemm(c.handle, noTranspose, noTranspose, cols, rows, depth, &alpha,
		b, realFloat16, cols, a, realFloat16, depth, &beta, dst, realFloat32, cols, computeFloat32, defaultAlgorithm))
}

// use points the handle at a stream. cuBLAS makes its handle in the thread's context, which Native has set.
func (c *cublas) use(stream uintptr) error {
	if c.handle == 0 {
		if err := c.check("cublasCreate", c.create(&c.handle)); err != nil {
			return err
		}
	}
	if stream == c.stream {
		return nil
	}
	if err := c.check("cublasSetStream", c.setStream(c.handle, stream)); err != nil {
		return err
	}
	c.stream = stream
	return nil
}

// close enqueues the end of the handle, which waits for its work.
func (c *cublas) close(s *queue.Stream) error {
	return s.Native(func(queue.Handles) error {
		if c.handle == 0 {
			return nil
		}
		return c.check("cublasDestroy", c.destroy(c.handle))
	})
}
