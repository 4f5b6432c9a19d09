package language

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

func TestEveryKernelThatTheDeviceCanRunBuilds(t *testing.T) {
	for _, name := range prog.KernelNames() {
		_, err := rig.Must(prog.Kernel(name))(t).Limits(rig.Target)
		if !rig.Target.Info().Float64 && (name == "Floats64" || name == "Maths64" || name == "Complex") {
			assert.ErrorIs(t, err, devices.ErrNoImage, name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

func TestFloat64IsAClearErrorWhereItIsLacking(t *testing.T) {
	rig.Need(t, !rig.Target.Info().Float64, "a device without float64")
	lacks := func(err error) {
		t.Helper()
		require.ErrorIs(t, err, devices.ErrNoImage)
		assert.Regexp(t, `(?is)kernel (Floats64|Maths64|Complex).*float64`, err.Error())
	}
	alone := rig.Must(engine.Open(engine.Options{Devices: rig.Target.Info().ID, CacheLimit: engine.Off}))(t)
	defer alone.Close()
	_, err := LoadKernels(alone)
	lacks(err)

	r := rig.StartOn(t, rig.Target)
	lacks(prog.Build(r.Ctx, rig.Target))
	lacks(prog.Maths64(r.Stream, single, memory.Buffer[[2]float64]{}, memory.Buffer[[53]float64]{}))
	assert.NoError(t, prog.Build(r.Ctx, rig.Host))
	r.OK(prog.UnreadFloat64(r.Stream, single, 1, rig.Upload(r, rig.Zeros[int32](1)).Buffer))
	r.OK(r.Sync())
}

func TestAManifestThatDoesNotFitIsRefused(t *testing.T) {
	manifest := func(old, replacement string) func(*kernels.Source) {
		return func(src *kernels.Source) { src.Manifest = strings.Replace(src.Manifest, old, replacement, 1) }
	}
	bump := func(f any) func(*kernels.Source) { return func(src *kernels.Source) { src.Funcs["Bump"] = f } }
	for name, c := range map[string]struct {
		edit   func(*kernels.Source)
		advice string
	}{
		"later version":   {manifest(`"version": 2`, `"version": 3`), "update Hoist"},
		"not JSON":        {manifest(`{`, `[`), "cannot be read"},
		"unknown kernel":  {manifest(`"Bump"`, `"Gone"`), "run hoist gen again"},
		"checks left out": {manifest(`"checks"`, `"other"`), "run hoist gen again"},
		"wider element":   {bump(func(kernels.Group, int, []int64) {}), "run hoist gen again"},
		"one more value":  {bump(func(kernels.Group, int, []int32, int) {}), "run hoist gen again"},
		"other numbers":   {bump(func(kernels.Group, int, []float32) {}), "from []int32 to []float32"},
		"other image":     {manifest(`"image": "`, `"image": "0`), "not the one that the bindings were written for"},
		"local memory":    {bump(func(kernels.Group, int, kernels.LocalSlice[int32]) {}), "run hoist gen again"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := LoadKernels(rig.Engine, c.edit)
			assert.ErrorIs(t, err, devices.ErrBadImage)
			assert.ErrorContains(t, err, c.advice)
		})
	}
}
