package levelzero

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// platform is one Level Zero driver, and the context that its devices share.
type platform struct {
	api        *ze.Caller
	config     driver.Config
	handle     uintptr
	version    ze.Version
	properties ze.DriverProperties
	extensions map[string]bool
	features

	// frees counts freed allocations. A kernel handle remembers the allocation
	// behind a pointer, so after a free, an equal address is not an equal argument.
	frees atomic.Uint64
	// indirect has the flag of each kind of memory that has been allocated,
	// since a kernel may reach any of it through a stored pointer.
	indirect atomic.Uint32

	// With createsAlone, making a list holds engines, and each command shares it.
	engines sync.RWMutex
	// loans is the same for other code's commands, and comes first. It is a lock of
	// its own because that code may call Hoist, which then shares engines.
	loans sync.RWMutex

	mu      sync.Mutex // guards what follows, and each device's context
	context uintptr
	users   int
}

func newPlatform(api *ze.Caller, config driver.Config, handle uintptr) (*platform, error) {
	p := &platform{api: api, config: config, handle: handle, extensions: map[string]bool{}}
	p.properties.Type = ze.TypeDriverProperties
	extensions, err := children(api, &ze.Fn.DriverGetExtensionProperties, handle, ze.ExtensionProperties{})
	if err := errors.Join(err,
		api.Do(&ze.Fn.DriverGetAPIVersion, handle, uintptr(unsafe.Pointer(&p.version))),
		api.Do(&ze.Fn.DriverGetProperties, handle, uintptr(unsafe.Pointer(&p.properties))),
	); err != nil {
		return nil, err
	}
	for i := range extensions {
		p.extensions[ffi.GoString(extensions[i].Name[:])] = true
	}
	p.features = p.findFeatures()
	return p, nil
}

func (p *platform) has(major, minor uint32) bool { return p.version >= ze.MakeVersion(major, minor) }

// acquire gives d the context, which the first device to need it makes.
func (d *device) acquire() error {
	p := d.platform
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.context != 0 {
		return nil
	}
	if p.users == 0 {
		desc := ze.ContextDesc{Header: ze.Header{Type: ze.TypeContextDesc}}
		var err error
		ffi.GuardSignals(func() {
			err = p.api.Do(&ze.Fn.ContextCreate, p.handle, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&p.context)))
		})
		if err != nil {
			return err
		}
	}
	p.users++
	d.context = p.context
	return nil
}

func (d *device) release() error {
	p := d.platform
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.context == 0 {
		return nil
	}
	if p.users--; p.users > 0 {
		return nil
	}
	return p.api.Do(&ze.Fn.ContextDestroy, p.context)
}
