package queue

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Scratch returns n elements of device memory that are released when the job
// has ended, however it ends. The buffer cannot be closed.
func Scratch[T any](j *Job, n int) (memory.Buffer[T], error) { return take[T](j, n, false) }

// Output returns n elements of device memory for the job to return, which pass
// to later jobs with no trip through the host. If the job fails, the buffer is
// closed. Otherwise its receiver closes it, and the queue no longer counts it.
func Output[T any](j *Job, n int) (memory.Buffer[T], error) { return take[T](j, n, true) }

func take[T any](j *Job, n int, output bool) (memory.Buffer[T], error) {
	if !j.given() {
		return memory.Buffer[T]{}, errNoJob
	}
	size, err := pool.SizeOf[T](n)
	if err != nil {
		return memory.Buffer[T]{}, err
	}
	r, err := j.reserve(size, output)
	if err != nil || !r.IsZero() {
		return memory.Buffer[T](pool.As[T](r)), err
	}
	b, err := pool.Alloc[T](j.device.dev, driver.DeviceMemory, n, nil)
	if err != nil {
		j.unreserve(size)
		return memory.Buffer[T]{}, err
	}
	r = b.Ref()
	charge, err := j.keep(r, output)
	if err != nil {
		closeAll([]pool.Ref{r})
		return memory.Buffer[T]{}, err
	}
	j.charge(charge)
	if !output {
		r = r.Slice(0, size) // A view cannot be closed.
	}
	return memory.Buffer[T](pool.As[T](r)), nil
}

// reserve counts size bytes against what the job declared. If they can be cut from a slab, it returns them.
func (j *Job) reserve(size int, output bool) (pool.Ref, error) {
	p := j.lockParts()
	defer p.mu.Unlock()
	m, declared := &p.memory, j.task.Memory
	switch {
	case p.sealed:
		return pool.Ref{}, stream.ErrLeaseEnded
	case declared == 0:
	case int64(size) > declared-m.taken:
		return pool.Ref{}, fmt.Errorf("%w: the job declared %d bytes, has taken %d, and asks for %d more", devices.ErrOutOfMemory, declared, m.taken, size)
	default:
		m.taken += int64(size)
	}
	// A slab would take more than jobs have declared. A job that has called Alloc may have to be charged, which keep sees to.
	if output || declared > 0 || m.allocs != nil || j.company != stream.Crowd {
		return pool.Ref{}, nil
	}
	r, _ := j.kit.cut(j.device.dev, &m.share, size)
	return r, nil
}

func (j *Job) unreserve(size int) {
	p := j.lockParts()
	defer p.mu.Unlock()
	if j.task.Memory > 0 {
		p.memory.taken -= int64(size)
	}
}

// keep makes r the job's. It returns the job's new charge, or zero if that has not risen.
func (j *Job) keep(r pool.Ref, output bool) (charge int64, err error) {
	p := j.lockParts()
	defer p.mu.Unlock()
	m := &p.memory
	switch {
	case p.sealed:
		return 0, stream.ErrLeaseEnded
	case output:
		m.outputs = append(m.outputs, r)
	case m.scratch == nil:
		m.scratch = append(m.firstScratch[:0], r)
	default:
		m.scratch = append(m.scratch, r)
	}
	if m.allocs == nil {
		return 0, nil
	}
	return m.allocs.raiseCharge(m.taken, j.task.Memory), nil
}

// noteAlloc counts a buffer from Alloc. Its result is as for keep.
func (j *Job) noteAlloc(r pool.Ref) (charge int64) {
	p := j.lockParts()
	defer p.mu.Unlock()
	m := &p.memory
	if p.sealed {
		return 0
	}
	if m.allocs == nil {
		m.allocs = new(allocs)
	}
	m.allocs.add(r)
	return m.allocs.raiseCharge(m.taken, j.task.Memory)
}

// charge tells the scheduler that j holds the given bytes, unless that is zero.
func (j *Job) charge(bytes int64) {
	if bytes == 0 {
		return
	}
	q := j.task.q
	q.lock()
	defer q.unlock()
	if j.isCurrentLocked() {
		q.sched.Charge(&j.task.Task, bytes)
	}
}

// jobMemory is the buffers that a job has taken.
type jobMemory struct {
	// taken is the bytes of scratch and outputs, if the job declared any.
	taken int64
	// share has the scratch that was cut from a slab, and scratch the rest.
	share            pool.Share
	scratch, outputs []pool.Ref
	// firstScratch spares many jobs an allocation.
	firstScratch [1]pool.Ref
	// allocs is nil until the job calls Alloc.
	allocs *allocs
}

// searchedScratch is how many of a job's first buffers scratchOf looks at.
const searchedScratch = 8

// scratchOf returns the scratch that r is a part of, or the zero Ref.
func (m *jobMemory) scratchOf(r pool.Ref) pool.Ref {
	for _, whole := range m.scratch[:min(len(m.scratch), searchedScratch)] {
		if whole.Overlaps(r) {
			return whole
		}
	}
	return pool.Ref{}
}

func (m *jobMemory) seal() { m.allocs = nil }

// release frees the scratch of a sealed job. It returns the outputs if the job succeeded, and frees them if not.
func (m *jobMemory) release(succeeded bool) []pool.Ref {
	m.share.End()
	closeAll(m.scratch)
	if succeeded {
		return m.outputs
	}
	closeAll(m.outputs)
	return nil
}

func closeAll(refs []pool.Ref) {
	for _, r := range refs {
		_ = r.Close() // It fails only for a view.
	}
}

// allocs follows what a job holds through Alloc. Closing a buffer tells nobody,
// so closed ones are found by looking.
type allocs struct {
	refs []pool.Ref
	// bytes is the size of refs, and open how many of them were open when all were last looked at.
	bytes int64
	open  int
	// charge is the most that the job has been charged.
	charge int64
}

// recentAllocs is how many of the newest buffers each Alloc looks at, besides the
// oldest. It looks at them all only when their number has doubled, so that its cost stays constant.
const recentAllocs = 16

func (a *allocs) add(r pool.Ref) {
	if len(a.refs) >= 2*a.open {
		a.dropClosed(0)
		a.open = len(a.refs)
	} else {
		a.dropOldestClosed()
		a.dropClosed(max(0, len(a.refs)-recentAllocs))
	}
	a.refs = append(a.refs, r)
	a.bytes += int64(r.Size())
}

func (a *allocs) dropOldestClosed() {
	for len(a.refs) > 0 && a.refs[0].Err() != nil {
		a.bytes -= int64(a.refs[0].Size())
		a.refs[0] = pool.Ref{}
		a.refs = a.refs[1:]
	}
}

// dropClosed looks at the buffers from the given index on.
func (a *allocs) dropClosed(from int) {
	kept := a.refs[:from]
	for _, r := range a.refs[from:] {
		if r.Err() == nil {
			kept = append(kept, r)
		} else {
			a.bytes -= int64(r.Size())
		}
	}
	clear(a.refs[len(kept):])
	a.refs = kept
}

// raiseCharge returns what the job holds, or zero if that is no more than it has declared or been charged.
func (a *allocs) raiseCharge(taken, declared int64) int64 {
	holds := taken + a.bytes
	if holds <= max(a.charge, declared) {
		return 0
	}
	a.charge = holds
	return holds
}
