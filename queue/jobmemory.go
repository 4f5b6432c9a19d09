package queue

import (
	"fmt"
	"sync"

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
	declared := j.task.Memory
	if err := j.memory.reserve(int64(size), declared); err != nil {
		return memory.Buffer[T]{}, err
	}
	b, err := pool.Alloc[T](j.device.dev, driver.DeviceMemory, n, nil)
	if err != nil {
		j.memory.unreserve(int64(size), declared)
		return memory.Buffer[T]{}, err
	}
	r := b.Ref()
	charge, err := j.memory.keep(r, output, declared)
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
	mu     sync.Mutex // guards what follows, until it is sealed
	sealed bool
	// taken is the bytes of scratch and outputs, if the job declared any.
	taken            int64
	scratch, outputs []pool.Ref
	// firstScratch spares most jobs an allocation for scratch.
	firstScratch [3]pool.Ref
	// allocs is nil until the job calls Alloc.
	allocs *allocs
	pins   []keyedPin
}

// reserve counts size bytes against what the job declared.
func (m *jobMemory) reserve(size, declared int64) error {
	if declared == 0 {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if size > declared-m.taken {
		return fmt.Errorf("%w: the job declared %d bytes, has taken %d, and asks for %d more", devices.ErrOutOfMemory, declared, m.taken, size)
	}
	m.taken += size
	return nil
}

func (m *jobMemory) unreserve(size, declared int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if declared > 0 {
		m.taken -= size
	}
}

// keep makes r the job's. It returns the job's new charge, or zero if that has not risen.
func (m *jobMemory) keep(r pool.Ref, output bool, declared int64) (charge int64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.sealed:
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
	return m.allocs.raiseCharge(m.taken, declared), nil
}

// noteAlloc counts a buffer from Alloc. Its result is as for keep.
func (m *jobMemory) noteAlloc(r pool.Ref, declared int64) (charge int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sealed {
		return 0
	}
	if m.allocs == nil {
		m.allocs = new(allocs)
	}
	m.allocs.add(r)
	return m.allocs.raiseCharge(m.taken, declared)
}

func (m *jobMemory) seal() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sealed = true
	m.allocs = nil
}

// release frees the scratch of a sealed job. It returns the outputs if the job succeeded, and frees them if not.
func (m *jobMemory) release(succeeded bool) []pool.Ref {
	closeAll(m.scratch)
	m.unpinAll()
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
