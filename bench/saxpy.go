package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

const saxpyLen = 16 << 20

func computeCases() []benchCase {
	return []benchCase{{name: "saxpy/16M", what: "saxpy of 16M floats, and a wait for it", bytes: 12 * saxpyLen, applies: hasMemory(1 << 30), prepare: bigSaxpy}}
}

func hasMemory(bytes int64) func(devices.Info) bool {
	return func(d devices.Info) bool { return d.Memory >= bytes }
}

func bigSaxpy(r *rig) (operation, error) {
	s, k := r.stream(), r.kernel("saxpy")
	x, y := zeros[float32](r, s, saxpyLen), zeros[float32](r, s, saxpyLen)
	r.fail(queue.Fill(s, x, 1))
	var runs float32
	r.checks = append(r.checks, func() error {
		got, err := fetch(r, s, y)
		if i := slices.IndexFunc(got, func(v float32) bool { return v != 2*runs }); err == nil && i >= 0 {
			err = fmt.Errorf("y[%d] is %v, want %v", i, got[i], 2*runs)
		}
		return err
	})
	if r.dev.Info().Type == devices.CPU {
		r.byHand = comparison{"goroutines", saxpyByHand()}
	}
	return r.each(func() error {
		runs++
		return errors.Join(s.Launch(k, kernels.Over(saxpyLen), float32(2), x, y, uint32(saxpyLen)), s.Sync(r.ctx))
	}), r.err
}

// saxpyByHand gives each processor a goroutine and a part of the slices.
func saxpyByHand() operation {
	x, y, parts := slices.Repeat([]float32{1}, saxpyLen), make([]float32, saxpyLen), runtime.GOMAXPROCS(0)
	part := func(a float32, x, y []float32) {
		for i := range y {
			y[i] += a * x[i]
		}
	}
	return func(n int) error {
		want := y[saxpyLen-1] + 2*float32(n)
		for range n {
			var all sync.WaitGroup
			for p := range parts {
				from, to := saxpyLen*p/parts, saxpyLen*(p+1)/parts
				all.Go(func() { part(2, x[from:to], y[from:to]) })
			}
			all.Wait()
		}
		if y[saxpyLen-1] != want {
			return errors.New("the hand-written loop did not do its work")
		}
		return nil
	}
}
