package program

import (
	"context"
	"encoding/binary"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler"
	"github.com/hoist-gpu/hoist/internal/driver"
)

var compileLarge = sync.OnceValues(func() (*compiler.Output, error) {
	return compiler.Compile(context.Background(), ".", "./testdata/large")
})

// largeTotal is what the variables of the kernel Large take, rounded up to driver.LocalAlign.
const largeTotal = 100096

func (r *rig) large() Source {
	r.Helper()
	out := must(compileLarge())(r)
	return Source{Images: [][]byte{out.Packed}, Funcs: map[string]any{"Large": func(Group, []int64) {}}, Manifest: out.Manifest}
}

func TestEachLaunchProvidesTheVariablesInTheWayOfItsFormat(t *testing.T) {
	for format, want := range map[images.Format]map[driver.SlotKind][]uint64{
		images.SPIRV: {driver.LocalSlot: {50001, 50000}},
		images.PTX:   {driver.ExternSlot: {largeTotal}},
	} {
		r := start(t)
		r.gpu.format, r.gpu.maxLocal = format, 128<<10
		b := r.bind(r.load(r.large()), "Large")
		require.NoError(t, r.pack(b, buffer[int64](r, false)))
		clear(r.packer.Args)
		require.NoError(t, r.pack(b, buffer[int64](r, false)))
		r.packer.ReportTo(driver.Ptr{Addr: 1})
		got := map[driver.SlotKind][]uint64{}
		for _, s := range b.slots {
			if s.Kind == driver.LocalSlot || s.Kind == driver.ExternSlot {
				got[s.Kind] = append(got[s.Kind], binary.LittleEndian.Uint64(r.packer.Args[s.Offset:]))
			}
		}
		assert.Equal(t, want, got)
		assert.Equal(t, format == images.PTX, b.slots[len(b.slots)-1].Kind == driver.ExternSlot)
		assert.Equal(t, 128<<10-largeTotal, b.Limits.MaxLocal)
		assert.Equal(t, largeTotal+256, must(b.Occupancy(1, 256))(t), "the driver answers with the local memory that it was asked about")
	}
}

func TestADriverMayLeaveLessThanItsDeviceHas(t *testing.T) {
	r := start(t)
	_, err := must(r.load(r.large()).Kernel("Large"))(t).On(r.dev)
	assert.ErrorIs(t, err, devices.ErrUnsupported)
	assert.Regexp(t, `kernel Large take 1000\d\d bytes of a group's memory, and \S+ has 65\d\d\d for them`, err)
}

func TestADeviceWithTooLittleDoesNotRunTheWholeProgram(t *testing.T) {
	r := start(t)
	p := r.load(r.large()).Program()
	assert.True(t, must(p.Runs(r.dev))(t))
	r.dev.Props.LocalMemory = 64 << 10
	assert.False(t, must(p.Runs(r.dev))(t))
}

func TestAManifestWithImpossibleVariablesIsRefused(t *testing.T) {
	r := start(t)
	for _, size := range []string{"-1", "9223372036854775807", "1, 2"} {
		src := r.large()
		src.Manifest = strings.Replace(src.Manifest, "50001", size, 1)
		_, err := r.registry.Load(src)
		assert.ErrorIs(t, err, devices.ErrBadImage, size)
	}
}

func TestALocalArgumentOfACompiledKernelLeavesTheNextOneAligned(t *testing.T) {
	r := start(t)
	b := r.bind(r.load(r.fromFile("../../../images/testdata/pointers/O2.spv")), "tiled")
	var total int
	assert.Equal(t, 67, must(b.localBytes(1, 67, &total))(t), "a foreign kernel's pointer has its own alignment, and no length")
	b.params[1].lengthAt = 8
	assert.Equal(t, 80, must(b.localBytes(1, 67, &total))(t))
}
