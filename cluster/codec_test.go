package cluster

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

type parcel struct {
	Text   string
	Number *int
	Wide   float64
	Floats []float32
	Counts map[string]uint64
	When   time.Time
	Next   *parcel
}

func TestValuesArriveAsTheyWere(t *testing.T) {
	r := newRig(t)
	s := join[*parcel, *parcel](r, "echo")
	serve(r, s, ServeOptions[*parcel]{}, echo)
	inputs := []*parcel{
		nil, {}, {Next: &parcel{}}, {Number: new(0), Floats: []float32{}, Text: "\xff\x00"},
		{Wide: math.Inf(-1), Counts: map[string]uint64{"a": math.MaxUint64}, When: time.Unix(1e9, 123456789).UTC()},
	}
	assert.Equal(t, outcome[*parcel]{values: inputs}, collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{})))
}

func TestALargeSliceOfFloatsKeepsItsBits(t *testing.T) {
	r := newRig(t)
	s := join[[]float32, []float32](r, "echo")
	serve(r, s, ServeOptions[[]float32]{}, echo)
	bits := []uint32{0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 0xffc12345, 1}
	for i := range uint32(200_000) {
		bits = append(bits, i*2654435761|1<<22)
	}
	var floats []float32
	for _, b := range bits {
		floats = append(floats, math.Float32frombits(b))
	}
	got := collect(Map(r.ctx, s, slices.Values([][]float32{floats}), MapOptions{}))
	require.NoError(t, got.err)
	assert.True(t, slices.EqualFunc(bits, got.values[0], func(b uint32, f float32) bool { return b == math.Float32bits(f) }))
	assert.Len(t, must(encoder.Marshal(floats)), 5*len(floats)+5)
	requireNothingStored(t, s.store)
}

func TestEverySizeAroundTheMessageLimitTravels(t *testing.T) {
	r := newRig(t)
	s := join[[]byte, []byte](r, strings.Repeat("n", 64))
	serve(r, s, ServeOptions[[]byte]{}, echo)
	var inputs [][]byte
	for _, edge := range []int{testPayload - headerRoom, testPayload} {
		for size := edge - 5; size <= edge+1; size++ {
			inputs = append(inputs, slices.Repeat([]byte{byte(size)}, size))
		}
	}
	got := collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{}))
	require.NoError(t, got.err)
	assert.True(t, slices.EqualFunc(inputs, got.values, slices.Equal))
	requireNothingStored(t, s.store)
}

func TestAResumedBatchHasItsLargeResults(t *testing.T) {
	r := newRig(t)
	s := join[string, string](r, "echo")
	stop := serve(r, s, ServeOptions[string]{}, echo)
	inputs := []string{strings.Repeat("a", 3*testPayload), strings.Repeat("b", testPayload)}
	abandon(r, s, slices.Values(inputs), MapOptions{Name: "run"}, "data.*.*.result", 2)
	stop()
	assert.Equal(t, outcome[string]{values: inputs}, collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{Name: "run"})))
	requireNothingStored(t, s.store)
}

func TestAMapIsAlwaysEncodedAlike(t *testing.T) {
	counts := map[string]int{}
	for i := range 100 {
		counts[fmt.Sprint(i)] = i
	}
	assert.Equal(t, must(encoder.Marshal(counts)), must(encoder.Marshal(counts)))
}

func TestWhatCannotBeEncodedOrDecodedIsAnError(t *testing.T) {
	r := newRig(t)
	type small struct{ A int8 }
	serve(r, join[small, any](r, "mixed"), ServeOptions[small]{}, func(_ *queue.Job, in small) (any, error) {
		if in.A == 1 {
			return func() {}, nil
		}
		return "text", nil
	})
	s := join[any, int](r, "mixed")
	for want, in := range map[string]any{
		"encoding input 0": make(chan int),
		"attempt 1: bad argument: decoding the input: cbor: cannot unmarshal": "text",
		"unknown field":                 struct{ B int }{},
		"overflows":                     struct{ A int }{300},
		"encoding the result":           small{1},
		"decoding the result of item 0": small{2},
	} {
		err := collect(Map(r.ctx, s, slices.Values([]any{in}), MapOptions{})).err
		assert.ErrorIs(t, err, devices.ErrBadArgument)
		assert.ErrorContains(t, err, want)
	}
	requireNothingStored(t, s.store)
}

func TestTypesThatCannotTravelAreRefusedAtTheStart(t *testing.T) {
	type hidden struct{ count int }
	for _, value := range []any{hidden{count: 1}, []map[int]*hidden{}, struct{ F func() }{}, complex64(0), memory.Buffer[int32]{}} {
		assert.ErrorIs(t, checkType(reflect.TypeOf(value), map[reflect.Type]bool{}), devices.ErrBadArgument, "%T", value)
	}
	type skipping struct {
		A int
		F func() `json:"-"`
	}
	for _, value := range []any{parcel{}, struct{}{}, skipping{}, big.NewInt(1), []any{}} {
		assert.NoError(t, checkType(reflect.TypeOf(value), map[reflect.Type]bool{}), "%T", value)
	}
}

func BenchmarkAMillionFloats(b *testing.B) {
	floats := slices.Repeat([]float32{1.1}, 1_000_000)
	for b.Loop() {
		var back []float32
		require.NoError(b, decoder.Unmarshal(must(encoder.Marshal(floats)), &back))
	}
}
