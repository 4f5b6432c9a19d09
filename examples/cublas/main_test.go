package main

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func TestWithoutCUBLASTheExampleSaysSo(t *testing.T) {
	err := run(t.Context(), []string{"libcublas-that-is-absent"})
	require.ErrorContains(t, err, "needs cuBLAS")
	require.ErrorContains(t, err, "libcublas-that-is-absent")
}

func open(t testing.TB, device string) (*engine.Engine, *queue.Stream) {
	eng, err := engine.Open(engine.Options{Devices: device, CacheLimit: engine.Off})
	if errors.Is(err, devices.ErrNoDevice) {
		t.Skip("needs an NVIDIA GPU")
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, eng.Close()) })
	s, err := eng.NewStream()
	require.NoError(t, err)
	return eng, s
}

func TestTheStepsAroundTheProductAreRightAndAWrongLabelIsFound(t *testing.T) {
	eng, s := open(t, "host")
	prog, err := LoadKernels(eng)
	require.NoError(t, err)
	p := newProblem(20)
	labels, err := p.classify(t.Context(), s, prog, algo.MatMul[float32, kernels.Float16])
	require.NoError(t, err)
	require.NoError(t, p.verify(labels))
	labels[7]++
	require.ErrorContains(t, p.verify(labels), "image 7")
}

func needCUBLAS(t testing.TB) (*cublas, *queue.Stream) {
	_, s := open(t, "cuda")
	blas, err := loadCUBLAS(libraryNames)
	if err != nil {
		t.Skip(err)
	}
	return blas, s
}

func TestTheExampleVerifiesItsResult(t *testing.T) {
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
	needCUBLAS(t)
	require.NoError(t, run(t.Context(), libraryNames))
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// BenchmarkNative reports what Native adds to a small product. Bursts in which each product has its own Native
// take turns with bursts in which all share one. They are short, so that no call waits for the device.
func BenchmarkNative(b *testing.B) {
	const size, burst = 16, 100
	blas, s := needCUBLAS(b)
	dst, errDst := queue.Alloc[float32](s, size*size)
	factor, errFactor := queue.Alloc[kernels.Float16](s, size*size)
	require.NoError(b, errors.Join(errDst, errFactor, queue.Fill(s, factor, kernels.ToFloat16(2))))
	separate := func() (err error) {
		for i := 0; i < burst && err == nil; i++ {
			err = blas.matMul(s, algo.NewMatrix(dst, size, size), algo.NewMatrix(factor, size, size), algo.NewMatrix(factor, size, size))
		}
		return err
	}
	bare := func() error {
		return s.Native(func(h queue.Handles) (err error) {
			for i := 0; i < burst && err == nil; i++ {
				err = blas.enqueueProduct(h, size, size, size)
			}
			return err
		}, dst, factor, factor)
	}
	timed := func(enqueue func() error) time.Duration {
		start := time.Now()
		err := enqueue()
		took := time.Since(start)
		require.NoError(b, errors.Join(err, s.Sync(b.Context())))
		return took
	}
	timed(bare)
	var bareTimes, added []time.Duration
	for b.Loop() {
		withNative, without := timed(separate), timed(bare)
		bareTimes = append(bareTimes, without)
		added = append(added, withNative-without)
	}
	b.ReportMetric(float64(median(bareTimes))/burst, "bare-ns/call")
	b.ReportMetric(float64(median(added))/burst, "added-ns/call")
	got := make([]float32, size*size)
	require.NoError(b, errors.Join(queue.Download(s, got, dst), blas.close(s), s.Sync(b.Context())))
	require.EqualValues(b, 4*size, got[size*size-1])
}
