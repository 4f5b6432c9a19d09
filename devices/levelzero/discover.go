// Package levelzero is the back end for Intel GPUs, on the Level Zero loader.
// Programs reach it through package engine.
//
// Level Zero leaves locking to its caller. A stream's mutex covers its command
// lists. An instance's covers a kernel handle from its first argument to the
// append, or its module's does if that prints. An event's covers its handle, and
// a device's its event pools. They are taken in that order. A platform's lock on
// its engines is held for one call of the driver, with no other after it.
//
// docs/reference/intel.md says how Intel's drivers differ, and what is done about it.
package levelzero

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Name selects this back end.
const Name = "levelzero"

func init() { driver.Backends[Name] = open }

// Each unsafe.Pointer in this package that is converted inside a call
// expression is an argument that the driver uses only during that call.

// enumerate asks for a count, and then for that many values, each of which
// starts as blank. Some drivers do not lower a count that is too large.
func enumerate[T any](blank T, get func(n *uint32, out *T) error) ([]T, error) {
	var n uint32
	if err := get(&n, nil); err != nil || n == 0 {
		return nil, err
	}
	values := slices.Repeat([]T{blank}, int(n))
	if err := get(&n, &values[0]); err != nil {
		return nil, err
	}
	return values[:min(int(n), len(values))], nil
}

// children enumerates what p lists for parent.
func children[T any](api *ze.Caller, p *ffi.Proc, parent uintptr, blank T) ([]T, error) {
	return enumerate(blank, func(n *uint32, out *T) error {
		return api.Do(p, parent, uintptr(unsafe.Pointer(n)), uintptr(unsafe.Pointer(out)))
	})
}

func open(config driver.Config) ([]driver.Device, error) {
	api := new(ze.Caller)
	api.Trace = config.Trace
	drivers, err := loadDrivers(api)
	if err != nil {
		return nil, err
	}
	var roots []*device
	var failure error
	for _, handle := range drivers {
		// One broken driver or device does not hide the others.
		found, err := discover(api, config, handle)
		roots, failure = append(roots, found...), errors.Join(failure, err)
	}
	if !slices.ContainsFunc(roots, func(d *device) bool { return !d.broken }) {
		if failure == nil {
			failure = errNoGPU
		}
		return nil, failure
	}
	integrated := func(d *device) int {
		if d.properties.Flags&ze.DeviceIntegrated != 0 {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(roots, func(a, b *device) int { return integrated(a) - integrated(b) })
	var all []driver.Device
	for i, root := range roots {
		// It keeps its number, so that asking for it does not give the next GPU.
		if root.broken {
			continue
		}
		root.info.ID = fmt.Sprintf("%s:%d", Name, i)
		all = append(all, root)
		for j, sub := range root.subs {
			sub.info.ID = fmt.Sprintf("%s.%d", root.info.ID, j)
			root.info.SubDevices = append(root.info.SubDevices, sub.info.ID)
			all = append(all, sub)
		}
	}
	return all, nil
}

// discover returns the GPUs of one driver, and what went wrong with any others.
func discover(api *ze.Caller, config driver.Config, handle uintptr) (roots []*device, failure error) {
	p, err := newPlatform(api, config, handle)
	if err != nil {
		return nil, err
	}
	handles, err := children(api, &ze.Fn.DeviceGet, handle, uintptr(0))
	if err != nil {
		return nil, err
	}
	for _, handle := range handles {
		root := &device{platform: p, api: api, handle: handle}
		err := root.describeTree()
		root.broken, failure = err != nil, errors.Join(failure, err)
		if kind := root.properties.DeviceType; kind == ze.DeviceGPU || kind == 0 { // zero if it was not read
			roots = append(roots, root)
		}
	}
	return roots, failure
}

func (d *device) describeTree() error {
	if err := d.describe(); err != nil {
		return err
	}
	subs, err := children(d.api, &ze.Fn.DeviceGetSubDevices, d.handle, uintptr(0))
	if err != nil {
		return err
	}
	for _, handle := range subs {
		sub := &device{platform: d.platform, api: d.api, handle: handle}
		if err := sub.describe(); err != nil {
			return err
		}
		d.subs = append(d.subs, sub)
	}
	return nil
}
