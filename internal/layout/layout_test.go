package layout_test

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/layout"
)

func of[T any](t *testing.T) *images.Type {
	t.Helper()
	described, err := layout.Of(reflect.TypeFor[T]())
	require.NoError(t, err)
	return described
}

func scalar(kind images.Kind, size int) *images.Type {
	return &images.Type{Kind: kind, Size: size, Align: size}
}

func TestOfGivesOffsetsAndLeavesOutPadding(t *testing.T) {
	type sample struct {
		A bool
		_ [3]byte
		B [2]float32
		_ struct{}
		C complex64
	}
	pair := &images.Type{Kind: images.Array, Size: 8, Align: 4, Len: 2, Elem: scalar(images.Float, 4)}
	assert.Equal(t, &images.Type{Kind: images.Struct, Size: 20, Align: 4, Fields: []images.Field{
		{Offset: 0, Type: scalar(images.Int, 1)}, {Offset: 4, Type: pair}, {Offset: 12, Type: pair},
	}}, of[sample](t))
}

func TestOfRefusesGoMemoryWhereverItHides(t *testing.T) {
	for _, v := range []any{
		new(int), "", []byte{}, map[int]int{}, make(chan int), func() {}, unsafe.Pointer(nil),
		[2]*int{}, struct{ A any }{}, struct{ _ *int }{}, struct{ A [1]struct{ B string } }{},
	} {
		_, err := layout.Of(reflect.TypeOf(v))
		assert.ErrorContains(t, err, "Go memory", "%T", v)
	}
	_, err := layout.Of(reflect.TypeFor[[0]int32]())
	assert.ErrorContains(t, err, "no size")
}

func TestMatchComparesScalarsBySizeAndKind(t *testing.T) {
	assert.NoError(t, layout.Match(of[uint32](t), of[int32](t)))
	assert.NoError(t, layout.Match(of[uint16](t), scalar(images.Float, 2)), "Go has no half")
	assert.NoError(t, layout.Match(of[[2]float32](t), scalar(images.Bits, 8)))
	assert.ErrorIs(t, layout.Match(of[float32](t), of[int32](t)), layout.ErrDiffers)
	assert.ErrorIs(t, layout.Match(of[int64](t), of[int32](t)), layout.ErrDiffers)
	assert.ErrorIs(t, layout.Match(of[int32](t), scalar(images.Bits, 8)), layout.ErrDiffers)
	assert.ErrorIs(t, layout.Match(of[uint64](t), scalar(images.Pointer, 8)), layout.ErrDiffers)
}

func TestMatchComparesStructsFieldByField(t *testing.T) {
	type padded struct {
		A uint16
		B float32
	}
	want := of[padded](t)
	assert.NoError(t, layout.Match(of[[1]padded](t), want), "nesting does not matter")
	assert.NoError(t, layout.Match(of[struct {
		A, _ int16
		B    float32
	}](t), want))
	assert.ErrorContains(t, layout.Match(of[[3]uint32](t), want), "12 bytes are not 8")
	assert.ErrorContains(t, layout.Match(of[struct {
		A, Pad uint16
		B      float32
	}](t), want), "offset 2 lies in padding")
	assert.ErrorContains(t, layout.Match(of[struct {
		A uint16
		B int32
	}](t), want), "int32 at offset 4, where there must be float32")
	assert.ErrorContains(t, layout.Match(of[struct {
		A uint16
		_ float32
	}](t), want), "nothing at offset 4")

	withPointer := &images.Type{Kind: images.Struct, Size: 8, Align: 8, Fields: []images.Field{{Type: scalar(images.Pointer, 8)}}}
	assert.NoError(t, layout.Match(of[struct{ Address uint64 }](t), withPointer))
}

func TestMatchTakesBytesForAnyStructOrVector(t *testing.T) {
	packed := &images.Type{Kind: images.Struct, Size: 5, Align: 1, Fields: []images.Field{
		{Offset: 0, Type: scalar(images.Int, 1)}, {Offset: 1, Type: scalar(images.Float, 4)},
	}}
	assert.NoError(t, layout.Match(of[[5]byte](t), packed))
	assert.NoError(t, layout.Match(of[[16]byte](t), of[[4]float32](t)))
	assert.ErrorContains(t, layout.Match(of[[6]byte](t), packed), "6 bytes are not 5")
	assert.Error(t, layout.Match(of[[4]byte](t), of[float32](t)), "a scalar has a Go type")
	assert.Error(t, layout.Match(of[[8]uint16](t), of[[4]float32](t)))
}

func TestMatchElemRefusesOnlyOneNumberForAnother(t *testing.T) {
	assert.ErrorIs(t, layout.MatchElem(of[int32](t), of[float32](t)), layout.ErrDiffers)
	assert.ErrorIs(t, layout.MatchElem(of[[4]float64](t), of[float32](t)), layout.ErrDiffers)
	assert.NoError(t, layout.MatchElem(of[float32](t), of[[4]float32](t)))
	assert.NoError(t, layout.MatchElem(of[byte](t), of[float32](t)))
	assert.NoError(t, layout.MatchElem(of[float32](t), of[byte](t)))
	assert.NoError(t, layout.MatchElem(of[struct{ A int64 }](t), of[float32](t)))
}

func TestBytesSharesTheSlicesMemory(t *testing.T) {
	words := []uint16{0, 0}
	copy(layout.Bytes(words[1:]), []byte{0xff, 0xff, 0xff})
	assert.Equal(t, []uint16{0, 0xffff}, words)
	assert.Empty(t, layout.Bytes[uint64](nil))
}
