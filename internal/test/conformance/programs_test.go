package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestAProgramIsBuiltOnceHoweverManyAsk(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	assert.Zero(t, r.log.builds(), "loading builds nothing")
	programs := make([]*kernels.Program, 24)
	r.concurrently(len(programs), func(i int) (err error) {
		if programs[i], err = r.eng.LoadSource(testkernels.Source()); err != nil {
			return err
		}
		kernel, err := programs[i].Kernel("empty")
		switch {
		case err != nil:
			return err
		case i%3 == 0:
			return programs[i].Build(r.ctx, r.dev)
		case i%3 == 1:
			return errOf(kernel.Limits(r.dev))
		}
		return r.s.Launch(kernel, kernels.Over(1))
	})
	r.sync()
	assert.Equal(t, 1, r.log.builds())

	for _, p := range programs[1:] {
		r.ok(p.Close())
	}
	r.ok(r.s.Launch(must(programs[0].Kernel("empty"))(t), kernels.Over(1)))
	r.sync()
	assert.Zero(t, r.log.unloads(), "one program still has the build")

	src := testkernels.Source()
	src.BuildOptions = "-ze-opt-disable --opt-level=0"
	other := must(r.eng.LoadSource(src))(t)
	r.ok(other.Build(r.ctx, r.dev))
	assert.Equal(t, 2, r.log.builds(), "other options are another build")
	r.ok(errors.Join(other.Close(), programs[0].Close()))
	r.eventually("both builds are unloaded", func() bool { return r.log.unloads() == 2 })
}

func TestABuildGoesOnWhenItsWaitIsCancelled(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	assert.ErrorIs(t, r.prog.Build(cancelled(), r.dev), context.Canceled)
	r.eventually("the build ends", func() bool { return r.log.builds() == 1 })
	r.launch("empty", kernels.Over(1))
	r.sync()
	assert.Equal(t, 1, r.log.builds())
}

func TestAProgramListsAndFindsItsKernels(t *testing.T) {
	r := start(t)
	names := r.prog.KernelNames()
	assert.True(t, slices.IsSorted(names))
	assert.Len(t, names, len(testkernels.Source().Funcs))
	for _, image := range testkernels.Source().Images {
		assert.Equal(t, names, must(r.eng.Load(image))(t).KernelNames())
	}
	assert.Equal(t, "saxpy", r.kernel("saxpy").Name())
	refused(t, errOf(r.prog.Kernel("daxpy")), devices.ErrNotFound, "daxpy", "matmul")
}

func TestAGoKernelThatMisspellsAnImagesIsRefused(t *testing.T) {
	src := testkernels.Source()
	src.Funcs = map[string]any{"MixIn": src.Funcs["mix_in"]}
	refused(t, errOf(start(t).eng.LoadSource(src)), devices.ErrBadArgument, "MixIn", "mix_in")
}

func TestLoadCopiesItsImages(t *testing.T) {
	r := start(t)
	r.ok(r.prog.Close())
	src := testkernels.Source()
	r.prog = must(r.eng.LoadSource(src))(t)
	for _, image := range src.Images {
		clear(image)
	}
	clear(src.Funcs)
	b := upload(r, []uint32{1})
	r.mix(r.s, b, 2)
	expect(r, []uint32{33}, b)
}

func TestADeviceRefusesAProgramWithNoFormForIt(t *testing.T) {
	r := start(t)
	src, lacks := testkernels.Source(), "Go functions"
	switch target.Backend {
	case "host":
		src.Funcs = nil
	case "levelzero":
		src.Images, lacks = [][]byte{testkernels.PTX()}, "SPIR-V"
	case "cuda":
		src.Images, lacks = [][]byte{testkernels.SPIRV()}, "PTX"
	}
	r.prog = must(r.eng.LoadSource(src))(t)
	refused(t, r.prog.Build(r.ctx, r.dev), devices.ErrNoImage, target.ID, lacks)
	refused(t, r.s.Launch(r.kernel("empty"), kernels.Over(1)), devices.ErrNoImage, target.ID, "empty", lacks)
	if !onCPU() {
		refused(t, r.s.Launch(r.goKernel(func(kernels.Group) {}), kernels.Over(1)), devices.ErrNoImage, "only in Go")
	}
	r.stillWorks()
}

// Intel's compiler ends the process on junk, and builds a truncated module without its kernels.
func TestDamagedImagesNeverReachTheDriver(t *testing.T) {
	if !inChild(t) {
		return
	}
	r := startTraced(t)
	spirv, ptx := testkernels.SPIRV(), testkernels.PTX()
	const header = 20
	for name, image := range map[string][]byte{
		"nothing":               nil,
		"text":                  []byte("kernel void f() {}"),
		"junk":                  random[byte](r, 4096),
		"junk after a header":   append(spirv[:header:header], random[byte](r, 4096)...),
		"zeros after a header":  append(spirv[:header:header], make([]byte, 4096)...),
		"a header alone":        spirv[:header],
		"half of the SPIR-V":    spirv[:len(spirv)/8*4],
		"SPIR-V without a word": spirv[:len(spirv)-4],
		"SPIR-V without a byte": spirv[:len(spirv)-1],
		"PTX without its end":   ptx[:bytes.LastIndexByte(ptx, '}')],
	} {
		assert.ErrorIs(t, errOf(r.eng.Load(image)), devices.ErrBadImage, name)
	}
	refused(t, errOf(r.eng.Load(spirv, []byte("junk"))), devices.ErrBadImage, "image 2 of 2")
	assert.Zero(t, r.log.builds())
	r.stillWorks()
}

func TestAFailedBuildReportsTheDriversCall(t *testing.T) {
	needCompiler(t)
	need(t, onTestDriver() || target.Backend == "cuda", "a compiler that can be made to fail")
	r := startWith(t, engine.Options{CacheLimit: engine.Off})
	src, call := testkernels.Source(), "zeModuleCreate"
	if onTestDriver() {
		const moduleBuildFailure = 0x70000004
		zetest.Fail(call, 1, moduleBuildFailure)
	} else {
		src.Images, call = [][]byte{bytes.Replace(testkernels.PTX(), []byte("ret;"), []byte("frobnicate;"), 1)}, "cuModuleLoadDataEx"
	}
	r.prog = must(r.eng.LoadSource(src))(t)
	for range 2 {
		err := r.s.Launch(r.kernel("empty"), kernels.Over(1))
		refused(t, err, devices.ErrBadImage, target.ID)
		var driver *devices.DriverError
		require.ErrorAs(t, err, &driver)
		assert.Equal(t, call, driver.Call)
		assert.Contains(t, driver.Name, "_ERROR_")
		if !onTestDriver() {
			assert.Contains(t, driver.Log, "frobnicate")
		}
	}
	r.stillWorks()
}

func TestGoKernelsOfTheWrongShapeAreRefused(t *testing.T) {
	r := start(t)
	for _, c := range []struct {
		f     any
		cause string
	}{
		{nil, "must be a function"},
		{42, "must be a function"},
		{(func(kernels.Group))(nil), "not nil"},
		{func() {}, "kernels.Group"},
		{func(int32) {}, "kernels.Group"},
		{func(kernels.Group) error { return nil }, "no result"},
		{func(kernels.Group, ...int32) {}, "variadic"},
		{func(kernels.Group, *int32) {}, "Go memory"},
		{func(kernels.Group, []string) {}, "Go memory"},
		{func(kernels.Group, []struct{}) {}, "no size"},
	} {
		refused(t, errOf(r.eng.LoadSource(kernels.Source{Funcs: map[string]any{"odd": c.f}})), devices.ErrBadArgument, "odd", c.cause)
	}
	refused(t, errOf(r.eng.Load()), devices.ErrBadArgument, "needs an image")
}
