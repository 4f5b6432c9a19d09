package conformance_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// selected returns the IDs of the devices that a selection opens.
func selected(t *testing.T, selection string) (ids []string) {
	t.Helper()
	eng := must(engine.Open(engine.Options{Devices: selection}))(t)
	for _, d := range eng.Devices() {
		ids = append(ids, d.Info().ID)
	}
	require.NoError(t, eng.Close())
	return ids
}

func TestADeviceDescribesItself(t *testing.T) {
	r := start(t)
	info := r.dev.Info()
	assert.Regexp(t, `^`+info.Backend+`:\d+(\.\d+)?$`, info.ID)
	assert.Contains(t, r.dev.String(), info.ID)
	assert.NotEmpty(t, info.Name)
	assert.NotEmpty(t, info.Driver)
	assert.NotEmpty(t, info.Arch)
	assert.Contains(t, []devices.Type{devices.Discrete, devices.Integrated, devices.CPU}, info.Type)
	assert.Equal(t, onCPU(), info.Type == devices.CPU)
	assert.Positive(t, info.MaxAlloc)
	assert.GreaterOrEqual(t, info.Memory, info.MaxAlloc)
	assert.Positive(t, min(info.LocalMemory, info.ComputeUnits, info.ThreadsPerUnit, info.SubgroupSize, info.MaxGroupItems))
	assert.Positive(t, min(slices.Min(info.MaxGroupSize[:]), slices.Min(info.MaxGroups[:])))
	assert.NoError(t, r.dev.Err())
	assert.Same(t, r.dev, must(r.eng.NewStream())(t).Device())
	assert.Same(t, r.dev, alloc[byte](r, 1).Device())
}

func TestWithNoSelectionEveryDeviceOpensBestFirst(t *testing.T) {
	checkLeaks(t)
	t.Setenv("HOIST_DEVICE", "")
	eng := must(engine.Open(engine.Options{}))(t)
	var ranks []int
	present := map[string]bool{}
	for _, d := range eng.Devices() {
		present[d.Info().Backend] = true
		ranks = append(ranks, slices.Index([]devices.Type{devices.Discrete, devices.Integrated, devices.CPU}, d.Info().Type))
		assert.NotContains(t, d.Info().ID, ".", "a sub-device opens only by name")
	}
	assert.True(t, slices.IsSorted(ranks), "%v", eng.Devices())
	assert.True(t, present[target.Backend])
	assert.True(t, present["host"])
	for _, backend := range []string{"levelzero", "cuda", "host"} {
		if why := eng.Absent()[backend]; present[backend] {
			assert.NoError(t, why)
		} else {
			refused(t, why, devices.ErrNoDevice, backend)
			assert.Regexp(t, "library not found|no driver|NO_DEVICE|no GPU|too old|not supported|hoist_nogpu", why)
			assert.EqualError(t, errOf(engine.Open(engine.Options{Devices: backend + ",host"})), why.Error(), "there is no fallback")
		}
	}
	assert.NoError(t, eng.Close())
}

func TestSelectionTakesListsInAnyCase(t *testing.T) {
	checkLeaks(t)
	id := target.ID
	assert.Equal(t, []string{id}, selected(t, strings.ToUpper(id)))
	assert.Equal(t, []string{id}, selected(t, " "+id+" ,, "+id+","))
	assert.Equal(t, slices.Compact([]string{"host:0", id}), selected(t, "Host,"+id))
	assert.Equal(t, slices.Compact([]string{id, "host:0"}), selected(t, id+",host:0"))
	root, _, _ := strings.Cut(id, ".")
	assert.Contains(t, selected(t, target.Backend), root)

	t.Setenv("HOIST_DEVICE", "HOST")
	assert.Equal(t, []string{"host:0"}, selected(t, ""))
	assert.Equal(t, []string{id}, selected(t, id), "the option comes before the variable")
}

func TestSelectingWhatIsAbsentOrMalformedFails(t *testing.T) {
	checkLeaks(t)
	try := func(selection string) error { return errOf(engine.Open(engine.Options{Devices: selection})) }
	refused(t, try(target.Backend+":99"), devices.ErrNoDevice, ":99", target.ID)
	refused(t, try(target.ID+","+target.Backend+":0.99"), devices.ErrNoDevice, ":0.99")
	for _, selection := range []string{"opencl", "host:", "host:-1", "host:x", ":0", "host:0.0.0", "host cuda"} {
		refused(t, try(selection), devices.ErrBadArgument, selection, "levelzero")
	}
	t.Setenv("HOIST_DEVICE", "host:1")
	refused(t, try(""), devices.ErrNoDevice, "host:1")
}

func TestEachSubDeviceRunsKernelsOnItsOwnBuffers(t *testing.T) {
	need(t, len(target.SubDevices) > 0, "a device with sub-devices")
	r := startWith(t, engine.Options{Devices: target.ID + "," + strings.Join(target.SubDevices, ",")})
	whole := alloc[uint32](r, 1)
	require.Len(t, r.eng.Devices(), 1+len(target.SubDevices))
	for i, dev := range r.eng.Devices()[1:] {
		assert.Equal(t, target.SubDevices[i], dev.Info().ID)
		assert.Empty(t, dev.Info().SubDevices)
		part, data := r.on(dev), random[uint32](r, 1000)
		b := upload(part, data)
		part.mix(part.s, b, 1)
		expect(part, mixed(data, 1), b)
		refused(t, queue.Fill(part.s, whole, 0), devices.ErrBadArgument, "belongs to "+target.ID)
	}
	r.dev.Info().SubDevices[0] = "changed"
	assert.Equal(t, target, r.dev.Info())
}

func TestOneKernelHandleServesEveryDevice(t *testing.T) {
	r := startWith(t, engine.Options{Devices: target.Backend + ",host"})
	kernel := r.kernel("mix_in")
	for _, dev := range r.eng.Devices() {
		on, data := r.on(dev), random[uint32](r, 1000)
		b := upload(on, data)
		r.ok(on.s.Launch(kernel, kernels.Over(len(data)), b, uint32(4), int32(len(data))))
		expect(on, mixed(data, 4), b)
	}
}

func TestEnginesShareNothingAndCloseAlone(t *testing.T) {
	r := start(t)
	other := r.another()
	assert.NotSame(t, r.dev, other.dev)
	data := random[uint32](r, 1000)
	mine, theirs := upload(r, data), upload(other, data)
	other.mix(other.s, theirs, 1)
	refused(t, queue.Copy(r.s, mine, theirs), devices.ErrBadArgument, "another engine")
	refused(t, r.s.Launch(other.kernel("empty"), kernels.Over(1)), devices.ErrBadArgument, "another engine")
	refused(t, other.prog.Build(r.ctx, r.dev), devices.ErrBadArgument, "another engine")
	r.ok(other.eng.Close())
	r.mix(r.s, mine, 2)
	expect(r, mixed(data, 2), mine)
}

func TestEnginesOpenAndCloseThousandsOfTimes(t *testing.T) {
	r := start(t) // which keeps CUDA's context, since making one takes long
	r.concurrently(4, func(int) error {
		for range scaled(3000) / 4 {
			eng, err := engine.Open(engine.Options{Devices: target.ID})
			if err != nil {
				return err
			}
			s, err := eng.NewStream()
			called := false
			if err == nil {
				err = s.Call(func(error) error { called = true; return nil })
			}
			if err = errors.Join(err, eng.Close()); err != nil || !called {
				return fmt.Errorf("the host function ran: %t, with the error %v", called, err)
			}
		}
		return nil
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	checkLeaks(t)
	for field, opts := range map[string]engine.Options{
		"Mode":             {Mode: "eager"},
		"StagingChunk":     {StagingChunk: 1},
		"StagingLimit":     {StagingLimit: engine.Off},
		"DevicePool.Limit": {DevicePool: engine.PoolOptions{Limit: -2}},
	} {
		refused(t, errOf(engine.Open(opts)), devices.ErrBadArgument, field)
	}
}
