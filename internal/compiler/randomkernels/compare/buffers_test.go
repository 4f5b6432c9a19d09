package compare

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
)

func TestABuffersMarginsAreComparedEvenIfItsElementsAreUndefined(t *testing.T) {
	with := func(data ...byte) *randomkernels.Buffer {
		return &randomkernels.Buffer{Element: "uint8", Data: data, Margin: 1}
	}
	want := with(0, 1, 2, 0)
	assert.Contains(t, bufferDifference(with(0, 1, 7, 0), want, false), "byte 1 of the []uint8 has 0x7")
	assert.Empty(t, bufferDifference(with(0, 1, 7, 0), want, true))
	assert.Contains(t, bufferDifference(with(7, 1, 2, 0), want, true), "outside the slice")
	assert.Contains(t, bufferDifference(with(0, 1, 2, 7), want, true), "outside the slice")
}

func TestABuffersNaNsAreAlikeButItsZerosAreNot(t *testing.T) {
	with := func(data ...byte) *randomkernels.Buffer { return &randomkernels.Buffer{Element: "float32", Data: data} }
	assert.Empty(t, bufferDifference(with(1, 0, 0xc0, 0x7f), with(0, 0, 0xc0, 0xff), false))
	assert.NotEmpty(t, bufferDifference(with(0, 0, 0, 0x80), with(0, 0, 0, 0), false))
}
