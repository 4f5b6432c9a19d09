package conformance_test

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func needNewLoader(t *testing.T) {
	t.Helper()
	needTestDriver(t)
	need(t, hasNewTestDriver(), "a loader that knows API 1.9")
}

func TestGraphsUseWhatTheDriverHas(t *testing.T) {
	needNewLoader(t)
	for name, c := range map[string]struct {
		api, mutable string
		want         driver.GraphSupport
	}{
		"plain":   {"1.8", "1", driver.GraphSupport{}},
		"fixed":   {"1.15", "0", driver.GraphSupport{Native: true}},
		"mutable": {"1.9", "1", driver.GraphSupport{Native: true, Updates: true}},
	} {
		t.Run(name, func(t *testing.T) {
			// Some of the real chips have no mutable lists, whatever the API.
			if !inChild(t, "ZETEST_API="+c.api, "ZETEST_MUTABLE="+c.mutable, "ZETEST_DEVICES=discrete,integrated") {
				return
			}
			t.Run("support", func(t *testing.T) { assert.Equal(t, c.want, start(t).graphSupport()) })
			t.Run("order", TestAGraphRunsItsCommandsInOrderAtEachReplay)
			t.Run("updates", TestAnUpdateLeavesEnqueuedReplaysAlone)
			t.Run("local memory", TestAnUpdateChangesLocalMemoryAndGroups)
			t.Run("calls", TestAReplayIsOneCallWhereTheDriverHasGraphs)
			t.Run("bursts", TestARepeatedBurstGoesOutAsPatchedGraphs)
		})
	}
}

func TestABurstSurvivesTheFreeingOfItsMemory(t *testing.T) {
	r := start(t)
	// A driver may give each buffer the address of the one before.
	for range 6 {
		want := random[uint32](r, 100)
		b := upload(r, want)
		for range 2 {
			r.batch(func() {
				for range 8 {
					r.mix(r.s, b, 1)
				}
			})
			want = mixed(want, 1, 1, 1, 1, 1, 1, 1, 1)
			expect(r, want, b)
		}
		r.ok(errors.Join(b.Close(), memory.Trim(r.dev)))
		r.eventually("the memory is freed", func() bool { u := r.usage().Device; return u.Cached+u.Pending == 0 })
	}
}

func TestAListIsRecordedAgainAfterAFreeOrANewKindOfMemory(t *testing.T) {
	needNewLoader(t)
	r := startTraced(t)
	need(t, r.graphSupport().Native, "a driver that appends lists")
	g := r.mixGraph(alloc[uint32](r, 1), 1)
	replay := func() { r.ok(r.s.Replay(g)); r.sync() }
	replay()
	assert.Zero(t, r.graphCallsOf(replay).made)
	shared, flagged := must(memory.AllocShared[uint32](r.dev, 1))(t), r.log.count("SetIndirectAccess")
	assert.Equal(t, 1, r.graphCallsOf(replay).made)
	assert.Equal(t, flagged+1, r.log.count("SetIndirectAccess"))
	r.ok(errors.Join(shared.Close(), memory.Trim(r.dev)))
	r.eventually("the memory is freed", func() bool { return r.log.count("zeMemFree") > 0 })
	assert.Equal(t, 1, r.graphCallsOf(replay).made, "after a free")
	assert.Zero(t, r.graphCallsOf(replay).made)
	assert.Equal(t, 2, r.log.count("zeCommandListDestroy"), "the stale lists")
}

func TestAFailedGraphCallCostsNoResult(t *testing.T) {
	needNewLoader(t)
	r := start(t)
	need(t, r.graphSupport().Updates, "a driver with mutable lists")
	want := random[uint32](r, 100)
	b := upload(r, want)
	r.sync()
	for _, function := range []string{
		"zeCommandListCreate", "zeCommandListGetNextCommandIdExp", "zeCommandListClose",
		"zeCommandListUpdateMutableCommandsExp", "zeCommandListImmediateAppendCommandListsExp",
	} {
		for nth, fired := 1, true; fired; nth++ {
			r.s = r.stream()
			g := r.mixGraph(b, 1, 2)
			zetest.Fail(function, nth, zetest.OutOfHostMemory)
			for value := range uint32(3) {
				r.ok(errors.Join(updateMix(g, 1, b, value), r.s.Replay(g)))
				want = mixed(want, 1, value)
				r.batch(func() { r.mixBurst(b, want, 4) })
				expect(r, want, b)
			}
			fired = zetest.Fired()
			zetest.Restore()
			require.True(t, fired || nth > 1, "%s was never called", function)
			require.False(t, t.Failed(), "when call %d of %s failed", nth, function)
			r.ok(errors.Join(g.Close(), r.s.Close()))
		}
	}
}

func TestALaunchThatFailsInABatchIsAFaultOfTheStream(t *testing.T) {
	needNewLoader(t)
	r := start(t)
	need(t, r.graphSupport().Updates && os.Getenv("ZETEST_API") == "", "mutable lists, and the single-call launch")
	data := random[uint32](r, 100)
	b := upload(r, data)
	zetest.Fail("zeCommandListAppendLaunchKernelWithArguments", 2, zetest.OutOfHostMemory)
	r.batch(func() {
		for value := range uint32(3) {
			r.mix(r.s, b, value)
		}
	})
	refused(t, r.s.Sync(r.ctx), devices.ErrOutOfMemory, "mix_in")
	expect(r, mixed(data, 0, 2), b)
}

func TestADeviceLostInAGraphCallIsReported(t *testing.T) {
	needNewLoader(t)
	for _, function := range []string{"zeCommandListCreate", "zeCommandListClose", "zeCommandListImmediateAppendCommandListsExp"} {
		t.Run(function, func(t *testing.T) {
			r := start(t)
			need(t, r.graphSupport().Native, "a driver that appends lists")
			g := r.mixGraph(alloc[uint32](r, 1), 1)
			zetest.Fail(function, 1, zetest.DeviceLost)
			allAre(t, devices.ErrDeviceLost, r.s.Replay(g), r.s.Sync(r.ctx), g.Update(0, kernels.Over(1), nil, uint32(0), int32(0)))
			assert.NoError(t, g.Close())
		})
	}
}

func TestEventsAreResetOnlyWithoutCounters(t *testing.T) {
	needNewLoader(t)
	for api, resets := range map[string]bool{"1.7": true, "1.8": false} {
		t.Run(api, func(t *testing.T) {
			if !inChild(t, "ZETEST_API="+api) {
				return
			}
			r := startWith(t, engine.Options{CopyEngineMin: 1})
			second, b := r.stream(), alloc[uint32](r, 1000)
			last := must(r.s.RecordTimed())(t)
			for range 50 {
				data := random[uint32](r, 1000)
				r.ok(queue.Upload(second, b, data))
				r.mix(second, b, 1)
				event := must(second.RecordTimed())(t)
				r.ok(r.s.WaitFor(event))
				expect(r, mixed(data, 1), b)
				assert.Positive(t, must(queue.Elapsed(last, event))(t), "a reused event has a new time")
				last = event
			}
			assert.Equal(t, resets, zetest.Calls("zeEventHostReset") > 0)
			assert.Less(t, zetest.Calls("zeEventCreate"), 30, "events are reused")
		})
	}
}
