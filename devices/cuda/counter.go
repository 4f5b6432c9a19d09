package cuda

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// countingStream has the GPU write its progress to pinned memory. Watching
// that word is quicker than any query, and takes none of the driver's locks.
type countingStream struct {
	*stream
	counter driver.Ptr
	reached uint64
}

// Signal's write follows a system-wide fence, so results are visible before it.
func (s *countingStream) Signal(n uint64) error {
	return s.do(&cu.Fn.StreamWriteValue64, s.handle, s.counter.Addr, uintptr(n), 0)
}

func (s *countingStream) Reached() uint64 {
	if n := atomic.LoadUint64((*uint64)(s.counter.Host)); n != s.reached {
		s.reached = n
		s.dev.printer.flush(s.dev)
	}
	return s.reached
}

func (s *countingStream) Close() error {
	defer s.dev.counters.give(s.counter)
	return s.stream.Close()
}

// counters keeps pinned words until the device closes, because freeing pinned
// memory waits for every running kernel.
type counters struct {
	mu          sync.Mutex // guards what follows
	pages, free []driver.Ptr
}

const counterPage, cacheLine = 4096, 64

func (c *counters) take(d *device) (driver.Ptr, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.free) == 0 {
		page, err := d.Alloc(driver.PinnedMemory, counterPage)
		if err != nil {
			return driver.Ptr{}, err
		}
		c.pages = append(c.pages, page)
		for offset := 0; offset < counterPage; offset += cacheLine {
			c.free = append(c.free, page.Add(offset))
		}
	}
	p := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	atomic.StoreUint64((*uint64)(p.Host), 0)
	return p, nil
}

func (c *counters) give(p driver.Ptr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free = append(c.free, p)
}

func (c *counters) close(d *device) (err error) {
	for _, page := range c.pages {
		err = errors.Join(err, d.Free(driver.PinnedMemory, page, counterPage))
	}
	return err
}
