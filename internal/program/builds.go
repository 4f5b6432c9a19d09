package program

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// builds is what one device has built.
type builds struct {
	dev      *device.Device
	registry *Registry
	building singleflight.Group
	freeing  sync.WaitGroup

	mu sync.Mutex // guards what follows, and each build's programs
	// shared holds the builds that a program has, and open those not yet freed.
	shared map[digest]*build
	open   map[*build]struct{}
}

// build is a driver's module.
type build struct {
	owner    *builds
	key      digest
	module   driver.Module
	heap     *pool.Block
	programs int
	// holds has one for all programs and their commands, and one for each hold.
	holds atomic.Int64

	mu      sync.Mutex // guards what follows
	kernels map[kernelKey]*builtKernel
	// checks has, by kernel, what the build has added to its engine's Checks.
	checks map[string]map[uint32]string
}

// builtKernel has a mutex of its own, because a driver may wait for the device
// while it makes a kernel, and that must not hold up the module's others.
type builtKernel struct {
	mu     sync.Mutex // guards native, and making it
	native driver.Kernel
}

type kernelKey struct {
	image int
	name  string
}

func buildsOf(d *device.Device) *builds {
	return device.PartOf(d, device.BuildsPart, func(d *device.Device) *builds {
		return &builds{dev: d, shared: map[digest]*build{}, open: map[*build]struct{}{}}
	})
}

func buildKey(parts []*image, options string, constants map[uint32][]byte) digest {
	h := sha256.New()
	for _, img := range parts {
		_, _ = fmt.Fprintf(h, "image %x %d\n", img.file.digest, img.index)
	}
	for _, id := range slices.Sorted(maps.Keys(constants)) {
		_, _ = fmt.Fprintf(h, "constant %d %x\n", id, constants[id])
	}
	_, _ = fmt.Fprintf(h, "options %q\n", options)
	return digest(h.Sum(nil))
}

// acquire returns the build of parts, for release. The caller has entered the device.
func (bs *builds) acquire(parts []*image, options string, constants map[uint32][]byte) (*build, error) {
	key := buildKey(parts, options, constants)
	for {
		bs.mu.Lock()
		b := bs.shared[key]
		if b != nil {
			b.programs++
		}
		bs.mu.Unlock()
		if b != nil {
			return b, nil
		}
		spec := &driver.Build{Options: options, Constants: constants}
		for _, img := range parts {
			spec.Images = append(spec.Images, img.Image)
		}
		if _, err, _ := bs.building.Do(string(key[:]), func() (any, error) { return nil, bs.create(key, spec) }); err != nil {
			return nil, err
		}
	}
}

func (bs *builds) create(key digest, spec *driver.Build) error {
	bs.mu.Lock()
	known := bs.shared[key] != nil
	bs.mu.Unlock()
	if known {
		return nil
	}
	module, err := buildCached(bs.dev, key, spec)
	if err != nil {
		return bs.dev.Check(err)
	}
	b := &build{owner: bs, key: key, module: module, kernels: map[kernelKey]*builtKernel{}, checks: map[string]map[uint32]string{}}
	if err := b.fillProgramData(spec.Images); err != nil {
		bs.dev.Dispose(b.free)
		return bs.dev.Check(err)
	}
	b.holds.Store(1)
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.shared[key] = b
	bs.open[b] = struct{}{}
	return nil
}

// release ends one program's use. A launch takes no lock on its module, so the
// last release waits for all that the device's streams have accepted.
func (b *build) release() {
	bs := b.owner
	bs.mu.Lock()
	b.programs--
	last := b.programs == 0
	if last {
		delete(bs.shared, b.key)
	}
	bs.mu.Unlock()
	if last {
		bs.dev.AfterAll(b.drop)
	}
}

// hold keeps the module until drop. The caller already keeps it somehow.
func (b *build) hold() { b.holds.Add(1) }

func (b *build) drop() {
	if b.holds.Add(-1) > 0 {
		return
	}
	bs := b.owner
	bs.mu.Lock()
	_, open := bs.open[b]
	if open {
		delete(bs.open, b)
		bs.freeing.Add(1)
		defer bs.freeing.Done()
	}
	bs.mu.Unlock()
	if open {
		bs.dev.Dispose(b.free)
	}
}

func (b *build) free() error {
	b.mu.Lock()
	checks := b.checks
	b.checks = nil
	b.kernels = nil
	b.mu.Unlock()
	for kernel, texts := range checks {
		b.owner.dev.Engine.Checks.Remove(kernel, texts)
	}
	if b.heap != nil {
		b.heap.Put()
	}
	// A closed global's handle still leads to b, and a module may keep its images.
	module := b.module
	b.module = nil
	return module.Close()
}

// kernel returns the driver's kernel, making it at first use. The caller holds b.
func (b *build) kernel(image int, name string, slots []driver.Slot) (driver.Kernel, error) {
	key := kernelKey{image, name}
	b.mu.Lock()
	k := b.kernels[key]
	if k == nil {
		k = new(builtKernel)
		b.kernels[key] = k
	}
	b.mu.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.native == nil {
		native, err := b.module.Kernel(image, name, slots)
		if err != nil {
			return nil, b.owner.dev.Check(err)
		}
		k.native = native
	}
	return k.native, nil
}

// explainChecks has the engine know a kernel's failures for as long as the module
// is loaded, which is until its last launch has finished. The caller holds b.
func (b *build) explainChecks(kernel string, texts map[uint32]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.checks[kernel] == nil {
		b.checks[kernel] = texts
		b.owner.dev.Engine.Checks.Add(kernel, texts)
	}
}

// Close frees every module.
func (bs *builds) Close() (err error) {
	bs.mu.Lock()
	open := bs.open
	bs.open = nil
	bs.mu.Unlock()
	bs.freeing.Wait()
	for b := range open {
		err = errors.Join(err, b.free())
	}
	return err
}
