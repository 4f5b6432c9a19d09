// Package cuda is the back end for NVIDIA GPUs, on the CUDA driver. Programs
// reach it through package engine.
//
// It works in each device's primary context, which it shares with other
// engines and libraries in the process. A context belongs to a thread and
// goroutines move between threads, so every call sets the context first.
package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Name selects this back end.
const Name = "cuda"

func init() { driver.Backends[Name] = open }

// Each unsafe.Pointer in this package that is converted inside a call
// expression is an argument that the driver uses only during that call.

func open(config driver.Config) ([]driver.Device, error) {
	if err := cu.Load(); err != nil {
		return nil, ffi.Advise(err, "NVIDIA's driver")
	}
	var api cu.Caller
	api.Trace = config.Trace
	if result := api.Call(&cu.Fn.Init, 0); result != cu.Success {
		return nil, explainInit(result)
	}
	var count, version int32
	if err := errors.Join(
		api.Do(&cu.Fn.DriverGetVersion, uintptr(unsafe.Pointer(&version))),
		api.Do(&cu.Fn.DeviceGetCount, uintptr(unsafe.Pointer(&count))),
	); err != nil {
		return nil, fmt.Errorf("no driver: %w; %s", err, checkDriver)
	}
	if count <= 0 {
		return nil, fmt.Errorf("the driver reports no GPU; %s", adviseNoGPU())
	}
	var found []driver.Device
	all := new(system)
	var failure error
	for ordinal := range int(count) {
		d := &device{bare: api, ordinal: ordinal, system: all, version: [2]int{int(version / 1000), int(version % 1000 / 10)}}
		if err := d.describe(); err != nil {
			failure = err
			continue
		}
		all.exclusive = all.exclusive || !d.concurrentShared
		found = append(found, d)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no GPU answers: %w; %s", failure, checkDriver)
	}
	return found, nil
}

func (d *device) describe() error {
	var handle int32
	if err := d.bare.Do(&cu.Fn.DeviceGet, uintptr(unsafe.Pointer(&handle)), uintptr(d.ordinal)); err != nil {
		return err
	}
	d.handle = uintptr(handle)
	var name [256]byte
	var memory uint64
	err := errors.Join(
		d.bare.Do(&cu.Fn.DeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), d.handle),
		d.bare.Do(&cu.Fn.DeviceTotalMem, uintptr(unsafe.Pointer(&memory)), d.handle),
	)
	attribute := func(id uintptr) int {
		var value int32
		result := d.bare.Call(&cu.Fn.DeviceGetAttribute, uintptr(unsafe.Pointer(&value)), id, d.handle)
		// An old driver does not know the newer attributes, which then count as zero.
		if result != cu.Success && id <= cu.AttrMinor && err == nil {
			err = result.Err(&cu.Fn.DeviceGetAttribute)
		}
		return int(value)
	}
	d.capability = [2]int{attribute(cu.AttrMajor), attribute(cu.AttrMinor)}
	d.reservedShared = attribute(cu.AttrReservedShared)
	d.registers = attribute(cu.AttrHostRegister) != 0
	d.concurrentShared = attribute(cu.AttrConcurrentManaged) != 0
	// The systems without concurrent access include those whose driver gathers
	// commands until it is asked about them, which a counter never does.
	d.counts = cu.Fn.StreamWriteValue64.Present() && attribute(cu.AttrStreamMemOps64) != 0 && d.concurrentShared
	warp := max(1, attribute(cu.AttrWarpSize))
	version := fmt.Sprintf("%d.%d", d.version[0], d.version[1])
	d.info = devices.Info{
		ID: fmt.Sprintf("%s:%d", Name, d.ordinal), Backend: Name, Name: ffi.GoString(name[:]),
		Arch: fmt.Sprintf("sm_%d%d", d.capability[0], d.capability[1]), Type: devices.Discrete,
		Driver: version, API: version,
		Memory: int64(memory), MaxAlloc: int64(memory),
		LocalMemory:  max(attribute(cu.AttrMaxShared), attribute(cu.AttrMaxSharedOptIn)),
		ComputeUnits: attribute(cu.AttrMultiprocessors), ThreadsPerUnit: attribute(cu.AttrMaxThreadsPerSM) / warp,
		SubgroupSize: warp, MaxGroupItems: attribute(cu.AttrMaxThreads),
		MaxGroupSize: [3]int{attribute(cu.AttrMaxBlockX), attribute(cu.AttrMaxBlockY), attribute(cu.AttrMaxBlockZ)},
		MaxGroups:    [3]int{attribute(cu.AttrMaxGridX), attribute(cu.AttrMaxGridY), attribute(cu.AttrMaxGridZ)},
		Float64:      true, Cooperative: attribute(cu.AttrCooperative) != 0,
	}
	if attribute(cu.AttrIntegrated) != 0 {
		d.info.Type = devices.Integrated
	}
	return err
}
