package kerneltest

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/kernels"
)

func differenceOf[T any](compiled, inGo T, tolerance float64) string {
	s := &subject{name: "x", slice: reflect.ValueOf([]T{inGo}), leeway: leeway{tolerance: tolerance}}
	return s.differences(reflect.ValueOf([]T{compiled}), s.slice)
}

func TestShortFloatsAreComparedAsFloats(t *testing.T) {
	half, brain := kernels.ToFloat16, kernels.ToBFloat16
	assert.Empty(t, differenceOf(half(1), half(1+0x1p-10), 0))
	assert.Contains(t, differenceOf(half(1), half(1+0x1p-9), 0), "[0] is 1, and in Go 1.0019531")
	assert.Empty(t, differenceOf(half(100), half(101), 0.01))
	assert.NotEmpty(t, differenceOf(half(100), half(102), 0.01))
	assert.Empty(t, differenceOf(kernels.Float16FromBits(0x7e00), kernels.Float16FromBits(0xffff), 0))
	assert.NotEmpty(t, differenceOf(half(65504), half(float32(math.Inf(1))), 9))

	assert.Empty(t, differenceOf(brain(128), brain(129), 0))
	assert.Empty(t, differenceOf(brain(128), brain(130), 0.02))
	type pair struct{ V [2]kernels.BFloat16 }
	assert.Contains(t, differenceOf(pair{}, pair{V: [2]kernels.BFloat16{1: brain(-3)}}, 0), "[0].V[1] is 0, and in Go -3")
}
