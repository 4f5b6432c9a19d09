package conformance_test

import (
	"cmp"
	"errors"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/otherlib"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// imported returns a buffer of n of the library's elements, which its release frees.
func (r *rig) imported(n int) (memory.Buffer[uint32], *foreign) {
	r.Helper()
	m := r.foreignAlloc(4 * n)
	return must(memory.Import[uint32](r.dev, m.addr, n, m.free))(r), m
}

func TestAnImportedBufferIsTheLibrarysMemory(t *testing.T) {
	r := start(t)
	const n, skipped = 5000, 3
	m, data := r.foreignAlloc(4*(skipped+n)), random[uint32](r, n)
	before := r.usage().Device.InUse
	b := must(memory.Import[uint32](r.dev, m.addr+4*skipped, n, m.free))(t)
	assert.Equal(t, before, r.usage().Device.InUse)
	src, dst := upload(r, data), alloc[uint32](r, n)
	r.ok(r.s.Native(func(h queue.Handles) error { return otherlib.Copy(h, m.addr+4*skipped, h.Addresses[0], 4*n) }, src))
	r.mix(r.s, b, 4)
	r.ok(r.s.Replay(r.mixGraph(b, 5, 6)))
	r.ok(queue.Copy(r.s, dst, b))
	expect(r, mixed(data, 4, 5, 6), dst)
	r.ok(queue.Upload(r.s, b, data))
	expect(r, data[10:20], must(b.View(10, 20))(t))
	refused(t, b.Read(data), devices.ErrBadArgument, "device memory")
	r.ok(r.eng.Close())
	assert.True(t, isClosed(m.freed), "closing the engine releases what is still open")
}

func TestClosingAnIdleImportedBufferReleasesItOnce(t *testing.T) {
	r := start(t)
	m := r.foreignAlloc(400)
	var releases atomic.Int32
	var b memory.Buffer[uint32]
	b = must(memory.Import[uint32](r.dev, m.addr, 100, func() { releases.Add(1); assert.NoError(t, b.Close()) }))(t)
	r.ok(queue.Fill(r.s, b, 1))
	r.sync()
	r.ok(b.Close())
	assert.EqualValues(t, 1, releases.Load())
	refused(t, queue.Fill(r.s, b, 1), devices.ErrClosed)
	r.ok(b.Close())
	m.free()
	r.ok(r.eng.Close())
	assert.EqualValues(t, 1, releases.Load())
}

func TestAnImportedBufferIsReleasedAfterItsLastCommand(t *testing.T) {
	needGPU(t)
	startRunning(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, got := random[uint32](r, 1000), make([]uint32, 1000)
		b, m := r.imported(len(data))
		expect(r, data, upload(r, data))
		r.ok(queue.Upload(r.s, b, data))
		r.sync()
		release := block(r.s)
		r.mix(r.s, b, 1)
		r.ok(queue.Download(r.s, got, b))
		r.ok(b.Close())
		assert.False(r, must(r.s.Query())(r))
		assert.False(r, isClosed(m.freed))
		release()
		r.receive(m.freed) // Nobody has to wait for the stream.
		r.sync()
		same(r, mixed(data, 1), got)
	})
}

func TestAGraphKeepsAnImportedBuffer(t *testing.T) {
	r := start(t)
	b, m := r.imported(100)
	g := r.mixGraph(b, 1)
	r.ok(b.Close())
	r.ok(r.s.Replay(g))
	r.sync()
	assert.False(t, isClosed(m.freed))
	r.ok(g.Close())
	r.receive(m.freed)
}

func TestAnUnreachableImportedBufferIsReleased(t *testing.T) {
	r := start(t)
	_, m := r.imported(100)
	r.afterGC("the memory is released", func() bool { return isClosed(m.freed) })
}

func TestMergedJobsUseImportedBuffers(t *testing.T) {
	r := start(t)
	const jobs, each = 200, 50
	whole, _ := r.imported(jobs * each)
	q, data := r.jobQueue(queue.JobQueueOptions{}), random[uint32](r, jobs*each)
	var futures []*queue.Future[int]
	for i := range jobs {
		futures = append(futures, submitJob(r, q, anyJob, func(j *queue.Job) (int, error) {
			part, err := whole.View(i*each, (i+1)*each)
			return 1, cmp.Or(err, queue.Upload(j.Stream(), part, data[i*each:][:each]))
		}))
	}
	for _, f := range futures {
		jobResult(r, f)
	}
	expect(r, data, whole)
}

func TestAPanicInReleaseIsLogged(t *testing.T) {
	r := start(t)
	b := must(memory.Import[byte](r.dev, r.foreignAlloc(1).addr, 1, func() { panic("freed twice") }))(t)
	r.ok(b.Close())
	assert.Contains(t, r.log.text(), "freed twice")
	r.stillWorks()
}

func TestAnEmptyArrayImportsFromAnyAddress(t *testing.T) {
	needGPU(t)
	r := start(t)
	released := false
	b := must(memory.Import[uint32](r.dev, 0, 0, func() { released = true }))(t)
	r.mix(r.s, b, 1)
	expect(r, []uint32{}, b)
	r.ok(b.Close())
	assert.True(t, released)
}

func TestImportChecksTheRangeWithTheDriver(t *testing.T) {
	r := start(t)
	try := func(addr uintptr, n int) error {
		return errOf(memory.Import[uint32](r.dev, addr, n, func() { t.Error("a refused buffer was released") }))
	}
	onHeap := make([]uint32, 1<<16)
	if onCPU() {
		refused(t, try(uintptr(unsafe.Pointer(&onHeap[0])), 1), devices.ErrUnsupported, "use Register")
		return
	}
	const size = 4 << 20
	m, pinned := r.foreignAlloc(size), must(memory.AllocPinned[uint32](r.dev, 100))(t)
	refused(t, try(m.addr, size/4+1), devices.ErrBadArgument, "ends 4194304 bytes after")
	refused(t, try(m.addr+size-8, 3), devices.ErrBadArgument, "ends 8 bytes after")
	refused(t, try(m.addr, 1<<60), devices.ErrBadArgument, "ends")
	refused(t, try(m.addr+2, 1), devices.ErrBadArgument, "not aligned")
	refused(t, try(m.addr, -1), devices.ErrBadArgument, "negative")
	refused(t, try(0, 1), devices.ErrBadArgument, "no allocation")
	refused(t, try(uintptr(unsafe.Pointer(&onHeap[100])), 1), devices.ErrBadArgument, "no allocation")
	refused(t, try(uintptr(must(pinned.Address())(t)), 1), devices.ErrBadArgument, "host's memory")
	refused(t, errOf(memory.Import[*int](r.dev, m.addr, 1, nil)), devices.ErrBadArgument, "element type")
	refused(t, errOf(memory.Import[byte](nil, m.addr, 1, nil)), devices.ErrBadArgument, "device is nil")

	first, second := must(memory.Import[uint32](r.dev, m.addr, 10, nil))(t), must(memory.Import[uint32](r.dev, m.addr+36, 10, nil))(t)
	assert.True(t, memory.Overlap(first, second))
	refused(t, queue.Copy(r.s, first, second), devices.ErrBadArgument, "overlap")
	r.ok(errors.Join(first.Close(), second.Close()))
	r.stillWorks()
	m.free()
	r.ok(r.eng.Close())
	refused(t, try(m.addr, 1), devices.ErrClosed)
}

func TestImportTakesEachKindOfCUDAAllocation(t *testing.T) {
	r := start(t)
	lib := r.cuda()
	const piece = 2 << 20
	var managed, pooled, virtual uintptr
	var handles queue.Handles
	r.ok(r.s.Native(func(h queue.Handles) error {
		handles = h
		err := errors.Join(
			otherlib.Call(&lib.AllocManaged, uintptr(unsafe.Pointer(&managed)), piece, 1),
			otherlib.Call(&lib.AllocAsync, uintptr(unsafe.Pointer(&pooled)), piece, h.Stream),
			otherlib.Call(&lib.Reserve, uintptr(unsafe.Pointer(&virtual)), 4*piece, 0, 0, 0))
		// These are a CUmemAllocationProp for pinned device memory, and a CUmemAccessDesc to read and write it.
		properties, access := [8]uint32{1, 0, 1, uint32(h.Device)}, [3]uint32{1, uint32(h.Device), 3}
		for _, at := range []uintptr{virtual, virtual + piece, virtual + 3*piece} {
			var physical uintptr
			err = errors.Join(err, otherlib.Call(&lib.Create, uintptr(unsafe.Pointer(&physical)), piece, uintptr(unsafe.Pointer(&properties)), 0))
			err = errors.Join(err, otherlib.Call(&lib.Map, at, piece, 0, physical, 0), otherlib.Call(&lib.Release, physical),
				otherlib.Call(&lib.SetAccess, at, piece, uintptr(unsafe.Pointer(&access)), 1))
		}
		return err
	}))
	r.sync()
	for addr, size := range map[uintptr]int{managed: piece, pooled: piece, virtual: 2 * piece} {
		data := random[uint32](r, size/4)
		b := must(memory.Import[uint32](r.dev, addr, len(data), nil))(t)
		r.ok(queue.Upload(r.s, b, data))
		r.mix(r.s, b, 1)
		expect(r, mixed(data, 1), b)
		r.ok(b.Close())
		refused(t, errOf(memory.Import[byte](r.dev, addr, 2*size, nil)), devices.ErrBadArgument, "the allocation ends")
	}
	refused(t, errOf(memory.Import[byte](r.dev, virtual+2*piece, 1, nil)), devices.ErrBadArgument)
	r.ok(errors.Join(otherlib.Free(handles, managed), otherlib.Free(handles, pooled),
		otherlib.Call(&lib.Unmap, virtual, 2*piece), otherlib.Call(&lib.Unmap, virtual+3*piece, piece), otherlib.Call(&lib.Unreserve, virtual, 4*piece)))
}
