package levelzero

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// module has a handle for each image of its build.
type module struct {
	dev     *device
	handles []uintptr
	// prints reports that its kernels may print. Intel's driver keeps those in a
	// list with no lock, so making, destroying or launching one holds printers.
	prints   bool
	printers sync.Mutex

	mu      sync.Mutex // guards kernels
	kernels []*kernel
}

// Fingerprint leaves out the driver's UUID, in which Intel's has the time at which it was loaded.
func (d *device) Fingerprint(b *driver.Build) string {
	text := fmt.Sprintf("%s device %x %x %q driver %x %x", Name, d.properties.DeviceID, d.ipVersion, d.info.Name,
		d.platform.properties.Version, d.platform.version)
	for _, img := range b.Images {
		text += fmt.Sprintf(" %q", d.buildFlags(b, img))
	}
	return text
}

func (d *device) Build(b *driver.Build) (driver.Module, error) {
	if err := d.acquire(); err != nil {
		return nil, err
	}
	m := &module{dev: d, prints: slices.ContainsFunc(b.Images, prints)}
	if err := m.build(b); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *module) build(b *driver.Build) error {
	d := m.dev
	var pins ffi.Pins
	defer pins.Unpin()
	for i, img := range b.Images {
		desc := ze.ModuleDesc{Header: ze.Header{Type: ze.TypeModuleDesc}, Format: ze.FormatNative}
		data, flags := img.Data, d.buildFlags(b, img)
		if b.Native != nil {
			data = b.Native[i]
		} else if img.Format == images.SPIRV {
			if err := d.checkFlags(flags); err != nil {
				return err
			}
			desc.Format, desc.Constants = ze.FormatSPIRV, constants(&pins, img, b.Constants)
		}
		desc.Size, desc.Input = uintptr(len(data)), ffi.Pin(&pins, &data[0])
		desc.BuildFlags = ffi.Pin(&pins, ffi.CString(flags))
		var handle, log uintptr
		result := d.api.Call(&ze.Fn.ModuleCreate, d.context, d.handle,
			uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&handle)), uintptr(unsafe.Pointer(&log)))
		if err := d.finish(&ze.Fn.ModuleCreate, result, log); err != nil {
			return err
		}
		m.handles = append(m.handles, handle)
	}
	if len(m.handles) == 1 {
		return nil
	}
	var log uintptr
	result := d.api.Call(&ze.Fn.ModuleDynamicLink, uintptr(len(m.handles)), uintptr(unsafe.Pointer(&m.handles[0])), uintptr(unsafe.Pointer(&log)))
	return d.finish(&ze.Fn.ModuleDynamicLink, result, log)
}

// constants returns the address of the values for img's own constants, or zero.
func constants(pins *ffi.Pins, img *images.Image, given map[uint32][]byte) uintptr {
	var ids []uint32
	var values []uintptr
	for _, c := range img.Constants {
		if value, ok := given[c.ID]; ok {
			// Intel's driver reads eight bytes, whatever the constant's size.
			wide := new([8]byte)
			copy(wide[:], value)
			ids, values = append(ids, c.ID), append(values, ffi.Pin(pins, wide))
		}
	}
	if len(ids) == 0 {
		return 0
	}
	return ffi.Pin(pins, &ze.ModuleConstants{Count: uint32(len(ids)), IDs: ffi.Pin(pins, &ids[0]), Values: ffi.Pin(pins, &values[0])})
}

// finish frees a build's log, and returns its failure with the log's text.
func (d *device) finish(p *ffi.Proc, result ze.Result, log uintptr) error {
	var text []byte
	if log != 0 {
		defer d.api.Call(&ze.Fn.BuildLogDestroy, log)
		if result != ze.Success {
			text, _ = d.read(&ze.Fn.BuildLogGetString, log) // the build's failure matters more
		}
	}
	if result == ze.Success {
		return nil
	}
	return result.WithLog(p, ffi.GoString(text))
}

// read asks p for a size, and then for that many bytes.
func (d *device) read(p *ffi.Proc, handle uintptr) ([]byte, error) {
	var size uintptr
	if err := d.api.Do(p, handle, uintptr(unsafe.Pointer(&size)), 0); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, d.api.Do(p, handle, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&data[0])))
}

func (m *module) Native() ([][]byte, error) {
	binaries := make([][]byte, len(m.handles))
	for i, handle := range m.handles {
		var err error
		if binaries[i], err = m.dev.read(&ze.Fn.ModuleGetNativeBinary, handle); err != nil {
			return nil, err
		}
	}
	return binaries, nil
}

func (m *module) Global(image int, name string) (driver.Span, error) {
	var g driver.Span
	err := m.dev.api.Do(&ze.Fn.ModuleGetGlobalPointer, m.handles[image], uintptr(unsafe.Pointer(ffi.CString(name))),
		uintptr(unsafe.Pointer(&g.Size)), uintptr(unsafe.Pointer(&g.Addr)))
	return g, err
}

func (m *module) Function(image int, name string) (uint64, error) {
	var addr uint64
	err := m.dev.api.Do(&ze.Fn.ModuleGetFunctionPointer, m.handles[image], uintptr(unsafe.Pointer(ffi.CString(name))), uintptr(unsafe.Pointer(&addr)))
	if err != nil {
		return 0, fmt.Errorf("%w (a module with kernels keeps its functions only if it is built with %s)", err, libraryFlag)
	}
	return addr, nil
}

func (m *module) Close() (err error) {
	for _, k := range m.kernels {
		err = errors.Join(err, k.close())
	}
	m.dev.platform.frees.Add(1) // its globals
	for _, handle := range m.handles {
		err = errors.Join(err, m.dev.api.Do(&ze.Fn.ModuleDestroy, handle))
	}
	return err
}
