package conformance_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// refusesLibraries is true of the one driver whose compiler crashes on them.
func refusesLibraries() bool { return onLevelZero() && target.Driver == "1.3.24595" && !onTestDriver() }

func TestModulesLinkInAnyOrder(t *testing.T) {
	needGPU(t)
	r := start(t)
	for _, order := range [][]string{{"caller", "library", "form"}, {"form", "library", "caller"}} {
		r.loadFeature(order...)
		assert.Equal(t, []string{"apply", "form"}, r.prog.KernelNames())
		x, out := upload(r, []int32{21}), alloc[uint32](r, 1)
		r.launch("form", kernels.Over(1), out)
		expect(r, []uint32{1}, out)
		if refusesLibraries() {
			refused(t, r.s.Launch(r.kernel("apply"), kernels.Over(1), x), devices.ErrUnsupported, "update the driver")
			continue
		}
		r.launch("apply", kernels.Over(1), x)
		expect(r, []int32{142}, x)
		expect(r, []int32{100}, globalOf[int32](r, "bias"))
		r.ok(r.prog.Close())
	}
}

func TestACallerSeesWritesToItsLibrarysGlobal(t *testing.T) {
	need(t, !onCPU() && !onTestDriver() && !refusesLibraries(), "a driver whose linked modules share their globals")
	r := start(t)
	r.loadFeature("caller", "library")
	x := upload(r, []int32{21})
	r.ok(queue.Fill(r.s, globalOf[int32](r, "bias"), 1000))
	r.launch("apply", kernels.Over(1), x)
	expect(r, []int32{1042}, x)
}

func TestAnUnresolvedImportIsNamedAndSparesOtherModules(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	r.loadFeature("caller", "form")
	refused(t, r.prog.Build(r.ctx, r.dev), devices.ErrBadImage, "unresolved import of bias, twice")
	refused(t, r.s.Launch(r.kernel("apply"), kernels.Over(1), nil), devices.ErrBadImage, "bias, twice")
	out := alloc[uint32](r, 1)
	r.launch("form", kernels.Over(1), out)
	expect(r, []uint32{1}, out)
	assert.Equal(t, 1, r.log.builds())
}

func TestAKernelThatTwoFilesDefineIsRefused(t *testing.T) {
	r := start(t)
	refused(t, errOf(r.eng.Load(features.Portable("openmp", "openmp-short")...)), devices.ErrBadArgument, "images 1 and 3", "read_block")
}

func TestFunctionsAreFoundByName(t *testing.T) {
	r := start(t)
	r.loadFeature("library")
	refused(t, errOf(globals.Function(r.prog, r.dev, "thrice")), devices.ErrNotFound, "thrice", "twice")
	refused(t, errOf(globals.Function(nil, r.dev, "twice")), devices.ErrBadArgument)
	address, err := globals.Function(r.prog, r.dev, "twice")
	switch {
	case onCPU():
		refused(t, err, devices.ErrNoImage, "function twice")
	case !onLevelZero() || refusesLibraries():
		refused(t, err, devices.ErrUnsupported)
	default:
		require.NoError(t, err)
		assert.NotZero(t, address)
		assert.Equal(t, address, must(globals.Function(r.prog, r.dev, "twice"))(t))
	}
	r.ok(r.prog.Close())
	refused(t, errOf(globals.Function(r.prog, r.dev, "twice")), devices.ErrClosed)
}

func tunedSource(constants map[uint32]any) kernels.Source {
	return kernels.Source{Images: features.Images("constants.spv"), Constants: constants}
}

func TestSpecializationConstantsReachTheKernel(t *testing.T) {
	need(t, onLevelZero(), "SPIR-V")
	r := start(t)
	out := alloc[int64](r, 4)
	for _, c := range []struct {
		constants map[uint32]any
		want      []int64
	}{
		{nil, []int64{4, 2, 1, 9}},
		{map[uint32]any{1: int32(-5)}, []int64{-5, 2, 1, 9}},
		{map[uint32]any{1: uint32(6), 2: float32(2.5), 3: false, 4: int64(1) << 40}, []int64{6, 10, 0, 1 << 40}},
	} {
		src := tunedSource(c.constants)
		src.Images = append(src.Images, features.Images("form.spv")...) // which has none of them
		r.prog = must(r.eng.LoadSource(src))(t)
		r.ok(r.prog.Build(r.ctx, r.dev))
		r.launch("tuned", kernels.Over(1), out)
		expect(r, c.want, out)
	}
}

func TestSpecializationConstantsAreChecked(t *testing.T) {
	r := start(t)
	refused(t, errOf(r.eng.LoadSource(tunedSource(map[uint32]any{9: int32(1)}))), devices.ErrNotFound, "constant 9", "1, 2, 3, 4")
	for _, value := range []any{1, float32(1), nil, "1", new(int32)} {
		refused(t, errOf(r.eng.LoadSource(tunedSource(map[uint32]any{1: value}))), devices.ErrBadArgument, "constant 1", "want int32")
	}
	if target.Backend == "cuda" {
		src := tunedSource(map[uint32]any{1: int32(1)})
		src.Images = append(src.Images, features.Images("form.ptx")...)
		refused(t, must(r.eng.LoadSource(src))(t).Build(r.ctx, r.dev), devices.ErrNoImage, "only SPIR-V takes")
	}
}

func TestBuildOptionsAreJoinedAndTranslated(t *testing.T) {
	needTestDriver(t)
	t.Setenv("HOIST_BUILD_OPTIONS", "-DENGINE -ftarget-compile-fast")
	r := startWith(t, engine.Options{CacheLimit: engine.Off})
	file := must(images.Parse(features.Images("form.spv")[0]))(t)
	file.Images[0].CompileOptions, file.Images[0].LinkOptions = "-DCOMPILE -foffload-fp32-prec-sqrt", "-DLINK"
	src := kernels.Source{Images: [][]byte{must(images.Pack(file.Images...))(t)}, BuildOptions: "-DCALLER --opt-level=1 -foffload-fp32-prec-div"}
	r.ok(must(r.eng.LoadSource(src))(t).Build(r.ctx, r.dev))
	assert.Equal(t, "-cl-std=CL2.0 -DENGINE -igc_opts 'PartitionUnit=1,SubroutineThreshold=50000' -DCALLER "+
		"-ze-fp32-correctly-rounded-divide-sqrt -DCOMPILE -DLINK -ze-take-global-address",
		strings.TrimSuffix(zetest.LastBuildFlags(), " -ze-opt-greater-than-4GB-buffer-required"))

	r.loadFeature("library")
	r.ok(r.prog.Build(r.ctx, r.dev))
	assert.Contains(t, zetest.LastBuildFlags(), "-library-compilation")
}

func TestCompilersTakeTheirOptions(t *testing.T) {
	needCompiler(t)
	needGPU(t)
	r := startWith(t, engine.Options{CacheLimit: engine.Off})
	load := func(options string) (*kernels.Program, error) {
		return r.eng.LoadSource(kernels.Source{Images: features.Portable("form"), BuildOptions: options})
	}
	r.prog = must(load("-ftarget-compile-fast -foffload-fp32-prec-div --maxrregcount=32 --opt-level=1 --generate-line-info"))(t)
	out := alloc[uint32](r, 1)
	r.launch("form", kernels.Over(1), out)
	expect(r, []uint32{1}, out)
	refused(t, errOf(load("-O\x00")), devices.ErrBadArgument, "NUL")
	if target.Backend == "cuda" {
		refused(t, must(load("--fast"))(t).Build(r.ctx, r.dev), devices.ErrBadArgument, "--fast")
	}
}

func TestAFailedBuildCarriesTheWholeLog(t *testing.T) {
	needCompiler(t)
	needGPU(t)
	r := start(t)
	image, says := features.Images("unbuildable.spv")[0], []string{"first_missing", "last_missing"}
	if !onLevelZero() {
		var faults strings.Builder
		for i := range 200 {
			fmt.Fprintf(&faults, "add.s32 missing_%d, 1, 1;\n", i)
		}
		image = bytes.Replace(features.Images("form.ptx")[0], []byte("ret;"), []byte(faults.String()+"ret;"), 1)
		says = []string{"missing_0", "missing_199"}
	}
	r.prog = must(r.eng.Load(image))(t)
	refused(t, r.prog.Build(r.ctx, r.dev), devices.ErrBadImage, says...)
	r.stillWorks()
}

func TestTheBestImageIsChosen(t *testing.T) {
	need(t, target.Arch == "sm_90", "the GPU that the cubin is for, sm_90")
	r := start(t)
	out := alloc[uint32](r, 1)
	for _, c := range []struct {
		files []string
		want  uint32
	}{
		{[]string{"form.spv", "form-pvc.zebin", "form.ptx"}, 1}, {[]string{"form.cubin"}, 2}, {[]string{"form.fatbin"}, 2},
		{[]string{"form.ptx", "form.cubin"}, 2}, {[]string{"form.cubin", "form.ptx"}, 2},
	} {
		r.prog = must(r.eng.Load(features.Images(c.files...)...))(t)
		r.ok(queue.Fill(r.s, globalOf[uint32](r, "offset"), 10))
		r.launch("form", kernels.Over(1), out)
		assert.Equal(t, []uint32{10 + c.want}, download(r, out), "%v", c.files)
		refused(t, r.s.Launch(r.kernel("form"), kernels.Over(1), uint32(0)), devices.ErrBadArgument, "argument 1")
		r.ok(r.prog.Close())
	}
}

func TestAZebinIsPreferredOnItsOwnArchitecture(t *testing.T) {
	need(t, target.Arch == "tgllp" || target.Arch == "dg1" || target.Arch == "pvc", "a GPU that a zebin is for: tgllp, dg1 or pvc")
	cache := t.TempDir()
	r := startWith(t, engine.Options{CacheDir: cache})
	other := "form-dg1.zebin"
	if target.Arch == "dg1" {
		other = "form-pvc.zebin"
	}
	refused(t, must(r.eng.Load(features.Images(other)...))(t).Build(r.ctx, r.dev), devices.ErrNoImage, "the device is "+target.Arch)

	out := alloc[uint32](r, 1)
	r.prog = must(r.eng.Load(features.Images("form.spv", "form-tgllp.zebin", "form-dg1.zebin", "form-pvc.zebin")...))(t)
	if err := r.s.Launch(r.kernel("form"), kernels.Over(1), out); onTestDriver() {
		refused(t, err, devices.ErrBadImage, "not an intact native binary") // it runs no Intel code
	} else {
		r.ok(err)
		expect(r, []uint32{2}, out)
		expect(r, []uint32{0}, globalOf[uint32](r, "offset"))
		refused(t, r.s.Launch(r.kernel("form"), kernels.Over(1), uint64(0)), devices.ErrBadArgument, "argument 1")
	}
	assert.Empty(t, must(os.ReadDir(cache))(t), "nothing was compiled")

	r.prog = must(r.eng.Load(features.Images(other, "form.spv")...))(t)
	r.launch("form", kernels.Over(1), out)
	expect(r, []uint32{1}, out)
	assert.Len(t, must(os.ReadDir(cache))(t), 1)
}
