package program

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/diskcache"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// buildCached builds spec through the disk cache, whose failures only cost time.
func buildCached(d *device.Device, key digest, spec *driver.Build) (driver.Module, error) {
	builder, ok := d.Driver.(driver.NativeBuilder)
	compiles := slices.ContainsFunc(spec.Images, func(img *images.Image) bool { return img.Format == images.SPIRV })
	if !ok || !compiles || d.Config.CacheDir == "" {
		return d.Driver.Build(spec)
	}
	log := d.Logger().With("device", d.Props.ID)
	cache := diskcache.Cache{Dir: d.Config.CacheDir, Limit: d.Config.CacheLimit}
	entry := sha256.Sum256(append(key[:], builder.Fingerprint(spec)...))
	if native := cache.Get(entry); len(native) == len(spec.Images) {
		cached := *spec
		cached.Native = native
		module, err := d.Driver.Build(&cached)
		if err == nil {
			log.Debug("build cache hit")
			return module, nil
		} else if errors.Is(err, devices.ErrDeviceLost) {
			return nil, err
		}
		log.Debug("build cache entry refused", "error", err)
	}
	module, err := d.Driver.Build(spec)
	if err != nil {
		return nil, err
	}
	native, err := module.(driver.NativeModule).Native()
	if err = d.Check(err); err == nil {
		err = cache.Put(entry, native)
	}
	if err != nil {
		log.Warn("hoist: cannot cache a build", "error", err)
	}
	return module, nil
}
