package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// Resident is data, such as weights or a table, that the jobs of a queue
// share. It is uploaded to each device once, when a job there first asks for it.
// It can be replaced while jobs run. It is safe for concurrent use.
type Resident[T any] struct{ r *resident }

type resident struct {
	q *JobQueue
	// current is the version that a job gets at its first On. It is nil once the data is closed.
	current atomic.Pointer[residentVersion]

	// mu guards versions, the changes to current, and the changes to each version's data and copies.
	// It is never held together with the queue's mutex.
	mu sync.Mutex
	// versions holds all that are not yet freed. It is nil once the data is closed.
	versions map[*residentVersion]struct{}
}

var (
	errResidentClosed = fmt.Errorf("the resident data is %w", devices.ErrClosed)
	errNoResident     = fmt.Errorf("%w: the resident data is nil, or not from NewResident", devices.ErrBadArgument)
)

// NewResident copies data. The queue closes the result, if nobody else does.
func NewResident[T any](q *JobQueue, data []T) (*Resident[T], error) {
	if !q.made() {
		return nil, errNoQueue
	}
	contents, err := residentBytes(q, data)
	if err != nil {
		return nil, err
	}
	r := &resident{q: q}
	first := r.newVersion(contents)
	r.versions = map[*residentVersion]struct{}{first: {}}
	r.current.Store(first)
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

// residentBytes returns a copy of data, if some device of q could hold it.
func residentBytes[T any](q *JobQueue, data []T) ([]byte, error) {
	size, err := pool.SizeOf[T](len(data))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(q.devices, func(d *jobDevice) bool { return int64(size) <= d.config.Memory }) {
		return nil, fmt.Errorf("%w: %d bytes of resident data can never fit in the Memory that the queue has on a device", devices.ErrOutOfMemory, size)
	}
	return bytes.Clone(layout.Bytes(data)), nil
}

// On returns the copy on j's device, once it is there. Jobs must not write to it.
// It fails with [devices.ErrOutOfMemory] if the device's resident data would
// together exceed [JobQueueOptions.Memory].
//
// The first call by a job's function picks the version that the job sees. Later
// calls return the same one, and [Resident.Replace] leaves it alone until the job has ended.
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
	p, err := j.pinned(r, r.pinCurrent)
	if err != nil {
		// A job whose function has returned can keep nothing more, so it has the current version only for this call.
		p, err = r.pinCurrent()
		if err != nil {
			return pool.Ref{}, err
		}
		defer p.unpin()
	}
	return p.(*residentVersion).on(j)
}

func (r *resident) pinCurrent() (pin, error) {
	for {
		v := r.current.Load()
		if v == nil {
			return nil, errResidentClosed
		}
		// This fails only if v has just been replaced.
		if pinned := v.tryPin(); pinned {
			return v, nil
		}
	}
}

// Replace makes a copy of data, of any length, the version that jobs get from
// now on. It first uploads that to the devices that have the present version,
// while jobs go on using the present one. The old version is freed when the last
// job that uses it has ended, which Replace does not wait for.
//
// Both versions count against [JobQueueOptions.Memory] while they exist. If they
// do not fit together, Replace fails with [devices.ErrOutOfMemory]. If still older
// versions take the room, it waits for their jobs, unless ctx is from [Job.Context].
//
// If Replace fails, or ctx ends first, the present version stays.
func (r *Resident[T]) Replace(ctx context.Context, data []T) error {
	if r == nil || r.r == nil {
		return errNoResident
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	contents, err := residentBytes(r.r.q, data)
	if err != nil {
		return err
	}
	return r.r.replace(ctx, r.r.newVersion(contents))
}

func (r *resident) replace(ctx context.Context, next *residentVersion) error {
	if added := r.add(next); !added {
		return errResidentClosed
	}
	// A device may get the present version meanwhile, and then needs the next one too.
	for {
		old, lacking, err := r.switchTo(next)
		if old != nil {
			old.unpin()
			return nil
		}
		if err == nil {
			err = r.prepare(ctx, next, lacking)
		}
		if err != nil {
			next.unpin()
			return err
		}
	}
}

// add reports false if r is closed.
func (r *resident) add(v *residentVersion) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.versions == nil {
		return false
	}
	r.versions[v] = struct{}{}
	return true
}

// switchTo makes next current and returns the version that was, or else returns the devices that must get next first.
func (r *resident) switchTo(next *residentVersion) (old *residentVersion, lacking []*jobDevice, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old = r.current.Load()
	if old == nil {
		return nil, nil, errResidentClosed
	}
	for _, d := range r.q.devices {
		if d.dev.Err() == nil && old.isOn(d) && !next.isOn(d) {
			lacking = append(lacking, d)
		}
	}
	if lacking != nil {
		return nil, lacking, nil
	}
	old.replaced = true
	r.current.Store(next)
	return old, nil, nil
}

// prepare uploads next to some devices at once. It returns nil if switchTo is worth another try.
func (r *resident) prepare(ctx context.Context, next *residentVersion, lacking []*jobDevice) error {
	// This comes before the uploads, since a version that takes their room may be freed just after they fail.
	older := r.anyReplaced()
	uploads := make([]*residentCopy, len(lacking))
	for i, d := range lacking {
		uploads[i] = next.copyOn(d)
		if uploads[i] == nil {
			return errResidentClosed
		}
	}
	var failure error
	for i, c := range uploads {
		if err := awaitClosed(ctx, c.done); err != nil {
			return err
		}
		// A device that is lost runs no more jobs, and needs no copy.
		if c.err != nil && lacking[i].dev.Err() == nil {
			failure = fmt.Errorf("uploading the new version of resident data: %w", c.err)
		}
	}
	// A job does not wait for an older version, since it may be the one that keeps it.
	if older != nil && errors.Is(failure, devices.ErrOutOfMemory) && jobOf(ctx, r.q) == nil {
		return awaitClosed(ctx, older.freed)
	}
	return failure
}

// anyReplaced returns a version that only running jobs keep, or nil.
func (r *resident) anyReplaced() *residentVersion {
	r.mu.Lock()
	defer r.mu.Unlock()
	for v := range r.versions {
		if v.replaced {
			return v
		}
	}
	return nil
}

// awaitClosed fails only with ctx's error.
func awaitClosed(ctx context.Context, c <-chan struct{}) error {
	if isClosed(c) {
		return nil
	}
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Close frees every copy of every version, once the commands that use it have finished. A second Close does nothing.
func (r *Resident[T]) Close() error {
	if r != nil && r.r != nil {
		r.r.close()
	}
	return nil
}

func (r *resident) close() {
	r.mu.Lock()
	versions := r.versions
	r.versions = nil
	r.current.Store(nil)
	r.mu.Unlock()
	for v := range versions {
		v.free()
	}
	r.q.lock()
	defer r.q.unlock()
	delete(r.q.closing.residents, r)
}
