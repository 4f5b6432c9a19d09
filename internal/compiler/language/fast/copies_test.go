package fast

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// widest is the size in bytes of a GPU's widest access.
const widest = 16

// misplaced is some Ts that start at an offset from a multiple of [widest] bytes.
type misplaced[T any] struct {
	view   memory.Buffer[T]
	whole  rig.Guarded[byte]
	offset int
}

func misplace[T any](r *rig.Rig, offset int, values []T) misplaced[T] {
	whole := rig.Upload(r, slices.Concat(make([]byte, offset), layout.Bytes(values)))
	view := rig.Must(whole.View(offset, whole.Len()))(r)
	return misplaced[T]{rig.Must(memory.Cast[T](view))(r), whole, offset}
}

func (m misplaced[T]) holds(r *rig.Rig, want []T) bool {
	return assert.Equal(r, slices.Concat(make([]byte, m.offset), layout.Bytes(want)), m.whole.Contents(r))
}

// pattern returns values in which no bytes make a NaN, whose bits a GPU need not keep.
func pattern[T any](n int) []T {
	values := make([]T, n)
	for i := range layout.Bytes(values) {
		layout.Bytes(values)[i] = byte(1 + i%113)
	}
	return values
}

// eachMisalignment launches a copy for every pair of offsets that T allows the two buffers.
func eachMisalignment[T any](r *rig.Rig, src, want []T, launch func(turn int, dst, src memory.Buffer[T]) error) {
	step := int(unsafe.Alignof(src[0]))
	for from := 0; from < widest; from += step {
		source := misplace(r, from, src)
		for to := 0; to < widest; to += step {
			target := misplace(r, to, make([]T, len(want)))
			r.OK(launch((from+to)/step, target.view, source.view))
			require.True(r, target.holds(r, want), "from offset %d to offset %d", from, to)
		}
	}
}

func checkRelay[T any](t *testing.T, kernel string) {
	t.Run(kernel, func(t *testing.T) {
		r := rig.Start(t)
		src, want := pattern[T](copyItems), pattern[T](copyItems)
		slices.Reverse(want)
		eachMisalignment(r, src, want, func(_ int, dst, src memory.Buffer[T]) error {
			return r.Stream.Launch(rig.Must(prog.Kernel(kernel))(t), kernels.Groups(1), dst, src, kernels.Local[T](copyItems))
		})
	})
}

func TestWholeValuesAreCopiedAtEveryMisalignment(t *testing.T) {
	checkRelay[vertex](t, "RelayVertices")
	checkRelay[ray](t, "RelayRays")
	checkRelay[[4]float32](t, "RelayQuads")
}

func checkShift[E any](t *testing.T, kernel string) {
	t.Run(kernel, func(t *testing.T) {
		if kernel == "ShiftFloat64" {
			rig.NeedFloat64(t)
		}
		r := rig.Start(t)
		width := widest / layout.Size[E]()
		src, want := pattern[E](copyItems*width), pattern[E](copyItems*width)
		for run := range slices.Chunk(want, width) {
			slices.Reverse(run[:2])
		}
		eachMisalignment(r, src, want, func(turn int, dst, src memory.Buffer[E]) error {
			return r.Stream.Launch(rig.Must(prog.Kernel(kernel))(t), kernels.Groups(1), turn%width, dst, src, kernels.Local[E](len(want)+width))
		})
	})
}

func TestRunsOfElementsAreCopiedAtEveryMisalignment(t *testing.T) {
	checkShift[byte](t, "ShiftBytes")
	checkShift[kernels.Float16](t, "ShiftFloat16")
	checkShift[float32](t, "ShiftFloat32")
	checkShift[float64](t, "ShiftFloat64")
}

func TestACopyOntoItsOwnSourceReadsAllOfItFirst(t *testing.T) {
	rig.Agree(t, "Slide", kernels.Groups(1), draw(5*copyItems, (*rand.Rand).Int32))
}
