package fakedriver

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// rig calls a fake GPU as Hoist would, but may break the contract.
type rig struct {
	*testing.T
	fake *Driver
	gpu  *GPU
	dev  driver.Device
	s    driver.Stream
}

func start(t *testing.T) *rig {
	r := &rig{T: t, fake: New()}
	r.gpu = r.fake.GPU(0)
	r.dev = must(r.fake.open(driver.Config{}))[0]
	r.s = must(r.dev.NewStream(driver.StreamOptions{}))
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) ok(err error) {
	r.Helper()
	require.NoError(r, err)
}

const size = 64

func (r *rig) alloc(kind driver.MemoryKind) driver.Ptr { return must(r.dev.Alloc(kind, size)) }

func (r *rig) emptyLaunch() (driver.Module, *driver.Launch) {
	m := must(r.dev.Build(new(driver.Build)))
	one := [3]uint32{1, 1, 1}
	return m, &driver.Launch{Kernel: must(m.Kernel(0, "empty", nil)), Groups: one, Size: one}
}

func TestABreachOfTheContractIsAViolation(t *testing.T) {
	// Each of these runs while the GPU is stalled.
	for says, breach := range map[string]func(r *rig){
		"a fill used memory that is freed": func(r *rig) {
			p := r.alloc(driver.DeviceMemory)
			r.ok(r.s.Fill(p, []byte{1}, size))
			r.ok(r.dev.Free(driver.DeviceMemory, p, size))
		},
		"65 bytes where the allocation has 64 left": func(r *rig) {
			r.ok(r.s.Fill(r.alloc(driver.DeviceMemory), []byte{1}, size+1))
		},
		"the memory of another device": func(r *rig) {
			r.gpu.options.NoPeer = true
			other := must(r.fake.open(driver.Config{}))[0]
			r.ok(r.s.Copy(r.alloc(driver.DeviceMemory), must(other.Alloc(driver.DeviceMemory, size)), size))
		},
		"both sides of a copy are pinned": func(r *rig) {
			assert.Error(r, r.s.Copy(r.alloc(driver.PinnedMemory), r.alloc(driver.PinnedMemory), size))
		},
		"the ranges of a copy overlap": func(r *rig) {
			p := r.alloc(driver.DeviceMemory)
			assert.Error(r, r.s.Copy(p, p.Add(1), 2))
		},
		"does not divide": func(r *rig) {
			assert.Error(r, r.s.Fill(r.alloc(driver.DeviceMemory).Add(1), []byte{1, 2}, 2))
		},
		"a busy module was closed": func(r *rig) {
			m, l := r.emptyLaunch()
			r.ok(r.s.Launch(l))
			r.ok(m.Close())
		},
		"a busy graph was closed": func(r *rig) {
			_, l := r.emptyLaunch()
			g := must(r.s.(driver.Grapher).NewGraph([]driver.Step{{Launch: *l}}))
			r.ok(g.Launch())
			r.ok(g.Close())
		},
		"a stream has yet to pass it": func(r *rig) {
			e := must(r.dev.NewEvent(false))
			r.ok(r.s.Record(e))
			assert.Error(r, e.Reset())
		},
		"a leak of 1 stream": func(r *rig) { r.ok(r.dev.Close()) },
		"two goroutines called a stream's Idle or Reached at once": func(r *rig) {
			release := r.gpu.StallCalls(QueryStream)
			defer release()
			go func() { _, _ = r.s.Idle() }()
			for r.gpu.Calls(QueryStream) == 0 {
				runtime.Gosched()
			}
			r.s.(driver.Counter).Reached()
		},
	} {
		t.Run(says, func(t *testing.T) {
			r := start(t)
			release := r.gpu.Stall()
			breach(r)
			release()
			r.gpu.Settle()
			assert.Contains(t, strings.Join(r.fake.TakeViolations(), "\n"), says)
		})
	}
}

func TestOnlyTheChosenCallFails(t *testing.T) {
	r := start(t)
	_, l := r.emptyLaunch()
	runs := r.gpu.LogLaunches()
	r.gpu.Fail(Launch, 2, devices.ErrOutOfMemory)
	r.ok(r.s.Launch(l))
	r.alloc(driver.DeviceMemory)
	assert.ErrorIs(t, r.s.Launch(l), devices.ErrOutOfMemory)
	r.ok(r.s.Launch(l))
	r.gpu.Settle()
	assert.Len(t, runs(), 2)
	assert.Equal(t, 3, r.gpu.Calls(Launch))
}

func TestStreamsThatShareAQueueWaitForOneAnother(t *testing.T) {
	r := start(t)
	_, l := r.emptyLaunch()
	tied := must(r.dev.NewStream(driver.StreamOptions{SameQueueAs: r.s}))
	urgent := must(r.dev.NewStream(driver.StreamOptions{HighPriority: true}))
	runs := r.gpu.LogLaunches()
	release := r.gpu.Streams()[0].Stall()
	for _, s := range []driver.Stream{r.s, tied, urgent} {
		r.ok(s.Launch(l))
	}
	r.gpu.Settle()
	require.Len(t, runs(), 1)
	assert.True(t, runs()[0].Stream.HighPriority())
	assert.Equal(t, QueueUsage{Wanted: 2, Busy: 1}, r.gpu.QueueUsage())
	release()
	r.gpu.Settle()
	require.Len(t, runs(), 3)
	assert.True(t, runs()[1].Stream.SharesQueueWith(runs()[2].Stream))
}

func TestWhileEveryQueueIsTakenEvenAnUrgentStreamWaits(t *testing.T) {
	r := start(t)
	_, l := r.emptyLaunch()
	var releases []func()
	for i := range Queues {
		s := must(r.dev.NewStream(driver.StreamOptions{}))
		releases = append(releases, r.gpu.Streams()[1+i].Stall())
		r.ok(s.Launch(l))
	}
	urgent := must(r.dev.NewStream(driver.StreamOptions{HighPriority: true}))
	r.ok(urgent.Launch(l))
	r.gpu.Settle()
	assert.False(t, must(urgent.Idle()))
	assert.Equal(t, QueueUsage{Wanted: Queues + 2, Busy: Queues, Overflows: 1}, r.gpu.QueueUsage())
	for _, release := range releases {
		release()
	}
	r.gpu.Settle()
	assert.True(t, must(urgent.Idle()))
}
