package queue

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// residentVersion is what a Resident holds from one Replace to the next, with its copies on the devices.
type residentVersion struct {
	r    *resident
	size int64
	// pins counts the jobs that use it, and one more until it is replaced. It never rises from zero.
	pins atomic.Int64
	// copies has a place for each of the queue's devices. Jobs read it without a lock.
	copies []atomic.Pointer[residentCopy]
	// freed is closed once its copies no longer count against the queue's memory.
	freed chan struct{}

	// The resident's mutex guards these.
	data             []byte
	replaced, closed bool
}

// residentCopy is an upload. Its fields are set before done is closed.
type residentCopy struct {
	done chan struct{}
	ref  pool.Ref
	err  error
}

func (r *resident) newVersion(data []byte) *residentVersion {
	v := &residentVersion{
		r: r, size: int64(len(data)), data: data,
		copies: make([]atomic.Pointer[residentCopy], len(r.q.devices)), freed: make(chan struct{}),
	}
	v.pins.Store(1)
	return v
}

// tryPin reports false if v has lost its last pin.
func (v *residentVersion) tryPin() bool {
	for n := v.pins.Load(); n > 0; n = v.pins.Load() {
		if v.pins.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// unpin implements pin.
func (v *residentVersion) unpin() {
	if left := v.pins.Add(-1); left == 0 {
		v.free()
	}
}

// isOn reports whether d has a copy, or is getting one.
func (v *residentVersion) isOn(d *jobDevice) bool { return v.copies[d.index].Load() != nil }

func (v *residentVersion) on(j *Job) (pool.Ref, error) {
	c := v.copyOn(j.device)
	if c == nil {
		return pool.Ref{}, errResidentClosed
	}
	// The job's context is made only if it must wait.
	if !isClosed(c.done) {
		if err := awaitClosed(j.Context(), c.done); err != nil {
			return pool.Ref{}, err
		}
	}
	if c.err != nil {
		return pool.Ref{}, fmt.Errorf("uploading resident data: %w", c.err)
	}
	return c.ref.Slice(0, c.ref.Size()), nil
}

// copyOn starts the upload to d, unless one has started. It returns nil once v is closed.
func (v *residentVersion) copyOn(d *jobDevice) *residentCopy {
	place := &v.copies[d.index]
	if c := place.Load(); c != nil {
		return c
	}
	v.r.mu.Lock()
	defer v.r.mu.Unlock()
	if !v.closed && place.Load() == nil {
		c := &residentCopy{done: make(chan struct{})}
		place.Store(c)
		// It outlives a cancelled job, since others may be waiting for it.
		go v.upload(d, c, v.data)
	}
	return place.Load()
}

func (v *residentVersion) upload(d *jobDevice, c *residentCopy, data []byte) {
	defer close(c.done)
	if err := v.reserve(d); err != nil {
		v.settle(d, c, pool.Ref{}, err)
		return
	}
	ref, err := uploadNew(d, data)
	if kept := v.settle(d, c, ref, err); !kept {
		v.freeCopy(d, ref)
	}
}

// settle gives c the outcome of its upload, and reports whether v now owns ref.
func (v *residentVersion) settle(d *jobDevice, c *residentCopy, ref pool.Ref, err error) bool {
	v.r.mu.Lock()
	defer v.r.mu.Unlock()
	if err == nil && v.closed {
		err = errResidentClosed
	}
	if err != nil {
		c.err = err
		v.copies[d.index].Store(nil) // The next job tries again.
		return false
	}
	c.ref = ref
	return true
}

// uploadNew returns the buffer that it made, even if it then fails.
func uploadNew(d *jobDevice, data []byte) (pool.Ref, error) {
	b, err := memory.Alloc[byte](d.dev, len(data))
	if err != nil {
		return pool.Ref{}, err
	}
	s, err := NewStream(d.dev)
	if err == nil {
		err = Upload(s, b, data)
	}
	if err == nil {
		err = s.Sync(context.Background())
	}
	return refOf(b), errors.Join(err, s.Close())
}

func (v *residentVersion) reserve(d *jobDevice) error {
	q := v.r.q
	q.lock()
	defer q.unlock()
	if present, ok := q.sched.AddResident(d.index, v.size); !ok {
		return fmt.Errorf("%w: %s has %d bytes of resident data, and %d more would exceed the queue's Memory of %d: close some",
			devices.ErrOutOfMemory, d.config.Name, present, v.size, d.config.Memory)
	}
	return nil
}

// freeCopy undoes reserve, and closes the buffer.
func (v *residentVersion) freeCopy(d *jobDevice, ref pool.Ref) {
	_ = ref.Close() // It fails only for a view.
	q := v.r.q
	q.lock()
	defer q.unlock()
	q.sched.RemoveResident(d.index, v.size)
}

// free closes v and frees its copies, unless that has been done.
func (v *residentVersion) free() {
	refs, first := v.close()
	if !first {
		return
	}
	for d, ref := range refs {
		v.freeCopy(d, ref)
	}
	close(v.freed)
	v.r.mu.Lock()
	defer v.r.mu.Unlock()
	delete(v.r.versions, v)
}

// close takes v's buffers. An upload that is still under way finds v closed, and frees its own.
func (v *residentVersion) close() (refs map[*jobDevice]pool.Ref, first bool) {
	v.r.mu.Lock()
	defer v.r.mu.Unlock()
	if v.closed {
		return nil, false
	}
	v.closed = true
	v.data = nil
	refs = map[*jobDevice]pool.Ref{}
	for _, d := range v.r.q.devices {
		c := v.copies[d.index].Swap(nil)
		if c != nil && !c.ref.IsZero() {
			refs[d] = c.ref
		}
	}
	return refs, true
}
