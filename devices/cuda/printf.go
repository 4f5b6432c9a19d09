package cuda

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// printer brings out what kernels print. The driver does that when it waits,
// which Hoist never has it do, so an idle stream is waited for instead.
type printer struct {
	mu     sync.Mutex // guards making the stream
	stream atomic.Uintptr
}

// expect starts flushing, if any of the images prints.
func (p *printer) expect(d *device, parts []*images.Image) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stream.Load() != 0 || !slices.ContainsFunc(parts, func(img *images.Image) bool { return bytes.Contains(img.Data, []byte("vprintf")) }) {
		return nil
	}
	var stream uintptr
	err := d.api.Do(&cu.Fn.StreamCreate, uintptr(unsafe.Pointer(&stream)), cu.StreamNonBlocking)
	p.stream.Store(stream)
	return err
}

// flush is called when work has finished, before anyone is told so.
func (p *printer) flush(d *device) {
	if stream := p.stream.Load(); stream != 0 {
		d.api.Call(&cu.Fn.StreamSynchronize, stream) // a failure shows at the next call
		ffi.FlushOutput()
	}
}

func (p *printer) close(d *device) error {
	if stream := p.stream.Load(); stream != 0 {
		return d.api.Do(&cu.Fn.StreamDestroy, stream)
	}
	return nil
}
