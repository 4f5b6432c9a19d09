package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// Resident is data, such as weights or a table, that the jobs of a queue
// share. It is uploaded to each device once, when a job there first asks for it.
// It is safe for concurrent use.
type Resident[T any] struct{ r *resident }

type resident struct {
	q    *JobQueue
	size int64

	mu     sync.Mutex // guards what follows
	data   []byte
	copies map[*post]*residentCopy // nil once closed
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
	if !slices.ContainsFunc(q.posts, func(p *post) bool { return int64(size) <= p.limit }) {
		return nil, fmt.Errorf("%w: %d bytes of resident data can never fit in the Memory that the queue has on a device", devices.ErrOutOfMemory, size)
	}
	r := &resident{q: q, size: int64(size), data: bytes.Clone(layout.Bytes(data)), copies: map[*post]*residentCopy{}}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.finishing {
		return nil, errQueueClosed
	}
	q.residents[r] = struct{}{}
	return &Resident[T]{r}, nil
}

// On returns the copy on j's device, once it is there. Jobs must not write to it.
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
	r.mu.Lock()
	c, data := r.copies[j.post], r.data
	if r.copies == nil {
		r.mu.Unlock()
		return pool.Ref{}, errResidentClosed
	}
	if c == nil {
		c = &residentCopy{done: make(chan struct{})}
		r.copies[j.post] = c
		// It outlives a cancelled job, since others may be waiting for it.
		go r.upload(j.post, c, data)
	}
	r.mu.Unlock()
	select {
	case <-c.done:
	default:
		select {
		case <-c.done:
		case <-j.Context().Done():
			return pool.Ref{}, j.Context().Err()
		}
	}
	if c.err != nil {
		return pool.Ref{}, fmt.Errorf("uploading resident data: %w", c.err)
	}
	return c.ref.Slice(0, c.ref.Size()), nil
}

func (r *resident) upload(p *post, c *residentCopy, data []byte) {
	defer close(c.done)
	ref, err := uploadNew(p, data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.copies == nil && err == nil {
		err = errResidentClosed
	}
	if err != nil {
		delete(r.copies, p) // so that the next job tries again
		c.err = joinTwo(ref.Close(), err)
		return
	}
	c.ref = ref
	r.charge(p, r.size)
}

func uploadNew(p *post, data []byte) (pool.Ref, error) {
	b, err := pool.Alloc[byte](p.dev, driver.DeviceMemory, len(data), nil)
	if err != nil {
		return pool.Ref{}, err
	}
	s, err := NewStream(p.dev)
	if err == nil {
		if err = s.upload(b.Ref(), data); err == nil {
			err = s.Sync(context.Background())
		}
	}
	return b.Ref(), errors.Join(err, s.Close())
}

func (r *resident) charge(p *post, bytes int64) {
	r.q.mu.Lock()
	p.reserved += bytes
	r.q.unlockAndStart()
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
	defer r.mu.Unlock()
	for p, c := range r.copies {
		if !c.ref.IsZero() {
			_ = c.ref.Close() // fails only for a borrowed Ref
			r.charge(p, -r.size)
		}
	}
	r.data, r.copies = nil, nil
	r.q.mu.Lock()
	defer r.q.mu.Unlock()
	delete(r.q.residents, r)
}
