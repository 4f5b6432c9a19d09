package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// Resident is data, such as weights or a table, that the jobs of a queue
// share. It is uploaded to each device once, when a job there first asks for it.
// It is safe for concurrent use.
type Resident[T any] struct{ r *resident }

type resident struct {
	q    *JobQueue
	size int64

	mu   sync.Mutex // guards what follows
	data []byte
	// copies is nil once the data is closed.
	copies map[*jobDevice]*residentCopy
}

// residentCopy is an upload. Its fields are set before done is closed.
type residentCopy struct {
	done chan struct{}
	ref  pool.Ref
	err  error
}

var errResidentClosed = fmt.Errorf("the resident data is %w", devices.ErrClosed)

// NewResident copies data. The queue closes the result, if nobody else does.
func NewResident[T any](q *JobQueue, data []T) (*Resident[T], error) {
	if !q.made() {
		return nil, errNoQueue
	}
	size, err := pool.SizeOf[T](len(data))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(q.devices, func(d *jobDevice) bool { return int64(size) <= d.config.Memory }) {
		return nil, fmt.Errorf("%w: %d bytes of resident data can never fit in the Memory that the queue has on a device", devices.ErrOutOfMemory, size)
	}
	r := &resident{q: q, size: int64(size), data: bytes.Clone(layout.Bytes(data)), copies: map[*jobDevice]*residentCopy{}}
	q.lock()
	defer q.unlock()
	if q.closing.releasing {
		return nil, sched.ErrClosed
	}
	if q.closing.residents == nil {
		q.closing.residents = map[*resident]struct{}{}
	}
	q.closing.residents[r] = struct{}{}
	return &Resident[T]{r}, nil
}

// On returns the copy on j's device, once it is there. Jobs must not write to it.
// It fails with [devices.ErrOutOfMemory] if the device's resident data would
// together exceed [JobQueueOptions.Memory].
func (r *Resident[T]) On(j *Job) (memory.Buffer[T], error) {
	if !j.given() {
		return memory.Buffer[T]{}, errNoJob
	}
	if r == nil || r.r == nil || r.r.q != j.task.q {
		return memory.Buffer[T]{}, fmt.Errorf("%w: the resident data is nil, or not of the job's queue", devices.ErrBadArgument)
	}
	ref, err := r.r.on(j)
	return memory.Buffer[T](pool.As[T](ref)), err
}

func (r *resident) on(j *Job) (pool.Ref, error) {
	c := r.copyOn(j.device)
	if c == nil {
		return pool.Ref{}, errResidentClosed
	}
	if err := c.await(j); err != nil {
		return pool.Ref{}, err
	}
	if c.err != nil {
		return pool.Ref{}, fmt.Errorf("uploading resident data: %w", c.err)
	}
	return c.ref.Slice(0, c.ref.Size()), nil
}

// copyOn starts the upload to d, unless one has started. It returns nil once r is closed.
func (r *resident) copyOn(d *jobDevice) *residentCopy {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.copies != nil && r.copies[d] == nil {
		r.copies[d] = &residentCopy{done: make(chan struct{})}
		// It outlives a cancelled job, since others may be waiting for it.
		go r.upload(d, r.copies[d], r.data)
	}
	return r.copies[d]
}

// await makes j's context only if it must wait.
func (c *residentCopy) await(j *Job) error {
	select {
	case <-c.done:
		return nil
	default:
	}
	ctx := j.Context()
	select {
	case <-c.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *resident) upload(d *jobDevice, c *residentCopy, data []byte) {
	defer close(c.done)
	if err := r.reserve(d); err != nil {
		r.settle(d, c, pool.Ref{}, err)
		return
	}
	ref, err := uploadNew(d, data)
	if kept := r.settle(d, c, ref, err); !kept {
		r.free(d, ref)
	}
}

// settle gives c the outcome of its upload, and reports whether r now owns ref.
func (r *resident) settle(d *jobDevice, c *residentCopy, ref pool.Ref, err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.copies == nil {
		err = errResidentClosed
	}
	if err != nil {
		c.err = err
		delete(r.copies, d) // The next job tries again.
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

func (r *resident) reserve(d *jobDevice) error {
	r.q.lock()
	defer r.q.unlock()
	if present, ok := r.q.sched.AddResident(d.index, r.size); !ok {
		return fmt.Errorf("%w: %s has %d bytes of resident data, and %d more would exceed the queue's Memory of %d: close some",
			devices.ErrOutOfMemory, d.config.Name, present, r.size, d.config.Memory)
	}
	return nil
}

// free undoes reserve, and closes the buffer.
func (r *resident) free(d *jobDevice, ref pool.Ref) {
	_ = ref.Close() // It fails only for a view.
	r.q.lock()
	defer r.q.unlock()
	r.q.sched.RemoveResident(d.index, r.size)
}

// Close frees every copy, once the commands that use it have finished. A second Close does nothing.
func (r *Resident[T]) Close() error {
	if r != nil && r.r != nil {
		r.r.close()
	}
	return nil
}

func (r *resident) close() {
	r.mu.Lock()
	copies := r.copies
	r.copies = nil
	r.data = nil
	r.mu.Unlock()
	// An upload that is still under way finds r closed, and frees its own buffer.
	for d, c := range copies {
		if !c.ref.IsZero() {
			r.free(d, c.ref)
		}
	}
	r.q.lock()
	defer r.q.unlock()
	delete(r.q.closing.residents, r)
}
