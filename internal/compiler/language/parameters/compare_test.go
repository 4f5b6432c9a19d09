package parameters

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/compiler/language/parameters/sparse"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/kerneltest"
)

// stopped is a test that keeps the failure that ends it.
type stopped struct {
	testing.TB
	text string
}

func (s *stopped) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }

func (s *stopped) Fatal(args ...any) {
	s.text = fmt.Sprint(args...)
	runtime.Goexit()
}

// finding returns why a comparison ends its test.
func finding(t *testing.T, kernel any, grid kernels.Grid, args ...any) string {
	s, done := &stopped{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		kerneltest.Compare(s, LoadKernels, kernel, grid, args...)
	}()
	<-done
	return s.text
}

func TestCompareTakesAnInstanceOrItsName(t *testing.T) {
	metres, ints, x := make([]Metres, 1), make([]int32, 1), []int32{3}
	kerneltest.Compare(t, LoadKernels, Sum[Metres], kernels.Over(4), ramp[Metres](4), metres)
	kerneltest.Compare(t, LoadKernels, "SumInt32", kernels.Over(5), kernels.ReadOnly[int32](ramp[int32](5)), ints)
	kerneltest.Compare(t, LoadKernels, Apply[negate], kernels.Over(1), x)
	assert.Equal(t, []Metres{6}, metres)
	assert.Equal(t, []int32{10}, ints)
	assert.Equal(t, []int32{-3}, x)
	assert.Contains(t, finding(t, Sum[int64], kernels.Over(1), nil, nil), "list its types in the directive")
}

func TestCompareTakesStructsAsTheFunctionDoes(t *testing.T) {
	out := Matrix{make([]float32, 6), 3, 2}
	kerneltest.Compare(t, LoadKernels, Transpose, kernels.Over(6), Matrix{ramp[float32](6), 2, 3}, kerneltest.Within(out, 1e-6))
	assert.Equal(t, transposed, out.Data)

	dense := make([]float32, 4)
	kerneltest.Compare(t, LoadKernels, Scatter, kernels.Over(2), sparse.Of(1, 7, 8), struct{ Dense []float32 }{dense})
	assert.Equal(t, []float32{0, 7, 0, 8}, dense)

	w := Work[float32]{Strided: Strided[float32]{1, ramp[float32](32)}, bias: Pair[float32]{2, 1}}
	w.result.tile, w.result.out, w.result.Out = make([]float32, 32), make([]float32, 32), true
	kerneltest.Compare(t, LoadKernels, Gather[float32], kernels.Over(32), 0, w, 0.5)
	assert.Equal(t, []float32{63.5, 61.5}, w.result.out[:2])
}

func TestCompareNamesTheFieldOfAFault(t *testing.T) {
	m := Matrix{ramp[float32](6), 2, 3}
	assert.Regexp(t, `on (in|out)\.Data\[\d\]`, finding(t, Transpose, kernels.Over(6), m, Matrix{m.Data, 3, 2}))
	assert.Contains(t, finding(t, Transpose, kernels.Over(6), m, Matrix{Data: m.Data[1:]}), "argument 2: field Data: it overlaps a part of argument 1.Data")
	assert.Contains(t, finding(t, Transpose, kernels.Over(6), m, m.Data), "argument 2: got []float32, want parameters.Matrix")
	x := []int32{1}
	assert.Contains(t, finding(t, Add, kernels.Over(1), x, x, x), "it is a kernels.ReadOnly")
}

func TestCompareChecksALargeVariableByItsNameAndBounds(t *testing.T) {
	out := make([]int64, 64)
	kerneltest.Compare(t, LoadKernels, Mixed, kernels.Groups(1), kernels.Local[uint8](5), kernels.Local[int64](5), out, false)
	assert.NotZero(t, out[0])
	x := make([]int32, len(kib60{}))
	assert.Contains(t, finding(t, Mirror[kib60], kernels.Groups(1), x, 1), "index out of range [15360] with length 15360")
	assert.Regexp(t, `race within a group on tile\[\d+\]`, finding(t, Collide, kernels.Groups(1), x))
}
