package host

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/driver"
)

type kernel struct {
	dev  *device
	name string
	bind driver.GoFunc
}

func (d *device) GoKernel(name string, f driver.GoFunc) driver.Kernel {
	return &kernel{dev: d, name: name, bind: f}
}

func (k *kernel) Limits() driver.KernelLimits {
	return driver.KernelLimits{MaxItems: groupItems, Subgroup: 1, Multiple: 64, MaxLocal: localMemory}
}

func (k *kernel) Resident([3]uint32, int) (int, error) { return k.dev.info.ComputeUnits, nil }

// kernelError names the kernel that panicked. Unlike fmt.Errorf, it makes its text
// only when asked. The panic's value has methods of the user's, which must not
// run on a worker, outside the guard.
type kernelError struct {
	kernel string
	cause  error
}

func (e *kernelError) Error() string { return "kernel " + e.kernel + ": " + e.cause.Error() }
func (e *kernelError) Unwrap() error { return e.cause }

func (s *stream) Launch(src *driver.Launch) error {
	l := new(driver.Launch)
	l.CopyFrom(src)
	k := l.Kernel.(*kernel)
	nx, ny, nz := int(l.Groups[0]), int(l.Groups[1]), int(l.Groups[2])
	start := func(failed *atomic.Bool) (func(int), func()) {
		g := &driver.Group{Count: [3]int{nx, ny, nz}, Size: [3]int{int(l.Size[0]), int(l.Size[1]), int(l.Size[2])}, Failed: failed}
		if kept, ok := s.dev.kept.Get().(*[]any); ok {
			g.Kept = *kept
		}
		run := k.bind(l, g)
		each := func(i int) {
			g.ID = [3]int{i % nx, i / nx % ny, i / nx / ny}
			run()
		}
		return each, func() {
			if g.Kept != nil {
				s.dev.kept.Put(new(g.Kept))
			}
		}
	}
	return s.push(func() bool {
		s.dev.share(nx*ny*nz, start, func(err error) {
			if err != nil {
				l.Faults.Fault(l.Seq, &kernelError{k.name, err})
			}
			s.resume()
		})
		return false
	})
}
