package program

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/fusing"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// generated has the Go kernel Scale as its bindings load it, with its fused entry.
func (r *rig) generated() Source {
	r.Helper()
	src, out := r.compiled(), must(compileScale())(r)
	src.Images, src.Manifest = [][]byte{out.Packed}, out.Manifest
	return src
}

// withFile returns src with another file, and a manifest that was written for that.
func withFile(src Source, file []byte) Source {
	src.Manifest = strings.Replace(src.Manifest, manifest.Digest(src.Images[0]), manifest.Digest(file), 1)
	src.Images = [][]byte{file}
	return src
}

func (r *rig) fused(b *Bound) *Fused {
	r.Helper()
	require.Eventually(r, func() bool { return b.Fused() != nil }, time.Minute, time.Millisecond)
	return b.Fused()
}

// lines is a log's output.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func (r *rig) logged() lines {
	log := make(lines, 16)
	r.dev.Config.Logger = slog.New(slog.NewTextHandler(log, nil))
	return log
}

func TestAFusedEntryIsBuiltOnceAndOnlyOnDemand(t *testing.T) {
	r := start(t)
	built, gate := make(chan *driver.Build, 8), make(chan struct{})
	r.gpu.onBuild = func(b *driver.Build) error {
		built <- b
		return nil
	}
	src := r.generated()
	src.BuildOptions = "-mine"
	h := r.load(src)
	require.NoError(t, h.Program().Build(t.Context(), r.dev))
	b := r.bind(h, "Scale")
	require.True(t, b.CanFuse())
	require.Len(t, built, 1)
	plain := <-built

	r.gpu.onKernel = func(string) { <-gate }
	for range 3 {
		assert.Nil(t, b.Fused())
	}
	close(gate)
	r.fused(b)
	require.Len(t, built, 1)
	fused := <-built
	assert.Equal(t, "Scale"+fusing.Suffix, fused.Images[0].Kernels[0].Name)
	assert.Equal(t, "-mine", fused.Options)
	assert.Equal(t, plain.Images[0].CompileOptions, fused.Images[0].CompileOptions)
}

func TestOnlyAKernelFromTheGeneratedFileFuses(t *testing.T) {
	r := start(t)
	assert.False(t, r.bind(r.load(r.firstRelease()), "Number").CanFuse(), "the first release")
	assert.False(t, r.bind(r.load(r.fromFile("kernels.spv")), "saxpy").CanFuse(), "a foreign kernel")
	assert.False(t, r.bind(r.load(r.compiled()), "Scale").CanFuse(), "other images")

	// The device prefers an added form, which has a later version so that it is no second definition.
	added := r.generated()
	other := bytes.Replace(must(compileScale())(t).PTX, []byte(".version 7.0"), []byte(".version 7.1"), 1)
	added.Images = [][]byte{other, added.Images[0]}
	r.gpu.format = images.PTX
	assert.False(t, r.bind(r.load(added), "Scale").CanFuse(), "an added image")
	added.Images = [][]byte{added.Images[1], other}
	assert.True(t, r.bind(r.load(added), "Scale").CanFuse(), "an added image that is not chosen")
}

func TestABadFusedEntryCostsOneWarningAndNothingElse(t *testing.T) {
	out := must(compileScale())(t)
	bare := must(images.Pack(must(images.Parse(out.Packed))(t).Images...))(t)
	holding := func(data []byte) []byte {
		return must(fusing.Append(bytes.Clone(bare), []fusing.Module{{Kernel: "Scale", Format: string(images.SPIRV), Data: data}}))(t)
	}
	flipped := bytes.Clone(out.Packed)
	flipped[len(bare)+400] ^= 1
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"missing":        {bare, "missing or damaged"},
		"damaged":        {flipped, "missing or damaged"},
		"no image":       {holding([]byte("text")), "invalid image"},
		"another kernel": {holding(out.SPIRV), "does not suit its kernel"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			log := r.logged()
			b := r.bind(r.load(withFile(r.generated(), c.file)), "Scale")
			assert.Nil(t, b.Fused())
			assert.Regexp(t, "will not be fused.*kernel=Scale.*"+c.want, <-log)
			for range 2 * fusedRetry {
				require.Nil(t, b.Fused())
			}
			assert.NoError(t, r.pack(b, [3]int64{}, nil, nil))
			r.close()
			assert.Empty(t, log)
		})
	}
}

func TestAFusedBuildThatRanOutOfMemoryIsTriedAgainMuchLater(t *testing.T) {
	r := start(t)
	log := r.logged()
	b := r.bind(r.load(r.generated()), "Scale")
	r.gpu.onBuild = func(*driver.Build) error { return devices.ErrOutOfMemory }
	b.Fused()
	require.Eventually(t, func() bool { return b.fusion.skip.Load() == fusedRetry }, time.Minute, time.Millisecond)
	r.gpu.onBuild = nil
	for range fusedRetry {
		require.Nil(t, b.Fused())
	}
	r.fused(b)
	assert.Empty(t, log)
}

func TestAClosedProgramKeepsNothingOfItsFusedEntry(t *testing.T) {
	r := start(t)
	h := r.load(r.generated())
	b := r.bind(h, "Scale")
	var unpacked weak.Pointer[byte]
	r.gpu.onBuild = func(b *driver.Build) error {
		unpacked = weak.Make(&b.Images[0].Data[0])
		return nil
	}
	f := r.fused(b)
	require.False(t, collected(unpacked))
	h.Program().Close()
	require.Eventually(t, func() bool { return collected(unpacked) }, time.Minute, time.Millisecond)
	runtime.KeepAlive(f)
	runtime.KeepAlive(b)
}

func TestAProgramMayCloseWhileItsFusedEntryIsBuilt(t *testing.T) {
	r := start(t)
	log := r.logged()
	h := r.load(r.generated())
	b := r.bind(h, "Scale")
	closed := make(chan struct{})
	r.gpu.onBuild = func(*driver.Build) error {
		h.Program().Close()
		close(closed)
		return nil
	}
	b.Fused()
	<-closed
	r.dev.Refuse()
	r.dev.Drain()
	assert.Nil(t, b.Fused())
	assert.Empty(t, buildsOf(r.dev).shared)
	assert.Empty(t, log)
}

func TestAFusedLaunchProvidesTheVariablesInTheWayOfItsFormat(t *testing.T) {
	for format, want := range map[images.Format][]uint64{images.SPIRV: {64, 2, 50001, 50000}, images.PTX: {64, 2, largeTotal}} {
		r := start(t)
		r.gpu.format, r.gpu.maxLocal = format, 128<<10
		b := r.bind(r.load(r.large()), "Large")
		f := r.fused(b.flat)
		require.Same(t, f, b.Fused())
		require.NoError(t, r.pack(b, nil))
		out := driver.Launch{Checked: true}
		describe := func() { f.Describe(&out, &r.packer.Launch, driver.Ptr{Addr: 64}, 5, [3]uint32{7, 2, 3}) }
		describe()
		assert.Equal(t, must(binary.Append(nil, binary.LittleEndian, want))(t), out.Args)
		assert.Equal(t, [3]uint32{7, 2, 20}, out.Groups)
		assert.False(t, out.Checked)
		assert.Zero(t, testing.AllocsPerRun(10, describe))
	}
}

func TestAFusedEntryTakesNoLaunchBeyondItsOwnLimits(t *testing.T) {
	r := start(t)
	r.gpu.maxLocal = 128 << 10
	scale, large := r.bind(r.load(r.generated()), "Scale"), r.bind(r.load(r.large()), "Large")
	r.gpu.maxItems, r.gpu.maxLocal = 128, largeTotal-1
	f := r.fused(scale)
	assert.True(t, f.Takes(&driver.Launch{Size: [3]uint32{16, 4, 2}}))
	assert.False(t, f.Takes(&driver.Launch{Size: [3]uint32{16, 4, 3}}))
	assert.False(t, f.Takes(&driver.Launch{Size: [3]uint32{1, 1, 1}, Cooperative: true}))
	assert.False(t, r.fused(large).Takes(&driver.Launch{Size: [3]uint32{1, 1, 1}}))
}

func TestRowsFitOnlyWithTheirPadding(t *testing.T) {
	f := Fused{maxGroups: [3]int{100, 10, 65535}}
	assert.True(t, f.Fits(65535, [3]uint32{100, 10, 1}))
	assert.False(t, f.Fits(65536, [3]uint32{1, 1, 1}))
	assert.True(t, f.Fits(16383, [3]uint32{1, 1, 4}))
	assert.False(t, f.Fits(16384, [3]uint32{1, 1, 3}))
	assert.False(t, f.Fits(1, [3]uint32{1, 1, 32769}))
}

func BenchmarkPutRow(b *testing.B) {
	f, row := Fused{rowSize: 64, ownBytes: 40}, make([]byte, 64)
	l := driver.Launch{Args: make([]byte, 48), Checked: true}
	for b.Loop() {
		f.PutRow(row, &l)
	}
}
