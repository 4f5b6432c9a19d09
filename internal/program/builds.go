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

	mu      sync.Mutex // guards kernels, and making one
	kernels map[kernelKey]driver.Kernel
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
	b := &build{owner: bs, key: key, module: module, kernels: map[kernelKey]driver.Kernel{}}
	if err := b.fillProgramData(spec.Images); err != nil {
		bs.dev.Dispose(b.free)
		return bs.dev.Check(err)
	}
	b.holds.Store(1)
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.shared[key], bs.open[b] = b, struct{}{}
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
	if b.heap != nil {
		b.heap.Put()
	}
	return b.module.Close()
}

func (b *build) kernel(image int, name string, slots []driver.Slot) (driver.Kernel, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := kernelKey{image, name}
	if b.kernels[key] == nil {
		k, err := b.module.Kernel(image, name, slots)
		if err != nil {
			return nil, b.owner.dev.Check(err)
		}
		b.kernels[key] = k
	}
	return b.kernels[key], nil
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
