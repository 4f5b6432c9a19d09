package parameters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var prog *Kernels

func TestMain(m *testing.M) { rig.Main(m, LoadKernels, &prog) }

// onBoth runs a test on the device under test, and on the CPU.
func onBoth(t *testing.T, test func(r *rig.Rig)) {
	t.Run("device", func(t *testing.T) { test(rig.Start(t)) })
	t.Run("cpu", func(t *testing.T) { test(rig.StartOn(t, rig.Host)) })
}

// refused checks that err is a bad argument, and has the text.
func refused(r *rig.Rig, err error, text string) {
	r.Helper()
	assert.ErrorIs(r, err, devices.ErrBadArgument)
	assert.ErrorContains(r, err, text)
}

// upload returns a buffer that a test can close, which the view from [rig.Upload] is not.
func upload[T any](r *rig.Rig, data ...T) memory.Buffer[T] {
	r.Helper()
	b := rig.Must(memory.Alloc[T](r.Stream.Device(), len(data)))(r)
	r.Cleanup(func() { b.Close() })
	r.OK(queue.Upload(r.Stream, b, data))
	return b
}

func zeros[T any](r *rig.Rig, n int) memory.Buffer[T] { return upload(r, make([]T, n)...) }

func read[T any](r *rig.Rig, b memory.Buffer[T]) []T {
	r.Helper()
	data := make([]T, b.Len())
	r.OK(queue.Download(r.Stream, data, b))
	r.OK(r.Sync())
	return data
}

// ramp returns 0 to n-1.
func ramp[T number](n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(i)
	}
	return data
}
