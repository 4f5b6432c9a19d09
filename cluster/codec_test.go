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

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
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

func refusal[T any](r *rig, conn *nats.Conn) error {
	_, err := NewService[int, T](r.ctx, conn, "types", r.service)
	return err
}

func TestTypesThatCannotTravelAreRefusedAtTheStart(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	type hidden struct{ count int }
	type partly struct{ Shown, count int }
	type stamped struct {
		time.Time
		Value int
	}
	type Base struct{ ID int }
	type shadowing struct {
		Base
		ID int
	}
	for i, err := range []error{
		refusal[hidden](r, conn), refusal[[]map[int]*hidden](r, conn), refusal[struct{ F func() }](r, conn),
		refusal[complex64](r, conn), refusal[memory.Buffer[int32]](r, conn), refusal[partly](r, conn),
		refusal[[]*stamped](r, conn), refusal[shadowing](r, conn), refusal[struct{ Err error }](r, conn),
	} {
		assert.ErrorIs(t, err, devices.ErrBadArgument, "case %d", i)
	}
	for _, value := range []any{hidden{count: 1}, partly{count: 1}} {
		assert.ErrorContains(t, checkType(reflect.TypeOf(value), map[reflect.Type]bool{}), "its field count is not exported")
	}
	type skipping struct {
		A     int
		F     func() `json:"-"`
		cache int    `cbor:"-"`
	}
	for _, value := range []any{parcel{}, struct{}{}, skipping{cache: 1}, big.NewInt(1), []any{}, struct{ time.Time }{}} {
		assert.NoError(t, checkType(reflect.TypeOf(value), map[reflect.Type]bool{}), "%T", value)
	}
}

type Scale struct{ By kernels.BFloat16 }

type label struct{ Text string }

type tensor struct {
	label
	*Scale
	Data   []kernels.Float16 `json:"data"`
	Corner [2]kernels.BFloat16
	Named  map[string][]kernels.BFloat16
	Parts  []*tensor
	When   time.Time
	Extra  any
}

func TestSixteenBitFloatsTravelAtAnyDepth(t *testing.T) {
	r := newRig(t)
	s := join[tensor, tensor](r, "echo")
	serve(r, s, ServeOptions[tensor]{}, echo)
	third := kernels.ToBFloat16(1.0 / 3)
	inputs := []tensor{{}, {Data: []kernels.Float16{}, Parts: []*tensor{}}, {
		label: label{"a"}, Scale: &Scale{third}, Corner: [2]kernels.BFloat16{1: third}, When: time.Unix(1e9, 1).UTC(), Extra: "b",
		Named: map[string][]kernels.BFloat16{"nil": nil, "one": {third}},
		Parts: []*tensor{nil, {Data: []kernels.Float16{kernels.ToFloat16(-1.5)}}},
	}}
	assert.Equal(t, outcome[tensor]{values: inputs}, collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{})))
}

func requireAllValuesKept[T comparable](t *testing.T, fromBits func(uint16) T) {
	all := make([]T, 1<<16)
	for i := range all {
		all[i] = fromBits(uint16(i))
	}
	back, err := decode[[]T](must(encoder.Marshal(all)))
	require.NoError(t, err)
	require.Equal(t, all, back)
	_, err = decode[T](must(encoder.Marshal(0.1)))
	require.Error(t, err)
}

func TestEverySixteenBitFloatKeepsItsBits(t *testing.T) {
	requireAllValuesKept(t, kernels.Float16FromBits)
	requireAllValuesKept(t, kernels.BFloat16FromBits)
}

// These bytes are part of the format.
func TestSixteenBitFloatsAreStringsOfTwoBytes(t *testing.T) {
	type pair struct {
		_ struct{} `cbor:",toarray"`
		A []kernels.Float16
		B kernels.BFloat16
	}
	value := pair{A: []kernels.Float16{kernels.ToFloat16(1.5)}, B: kernels.ToBFloat16(1 << 20)}
	data := must(encoder.Marshal(value))
	assert.Equal(t, "828142003e428049", fmt.Sprintf("%x", data))
	assert.Equal(t, value, must(decode[pair](data)))
	assert.Equal(t, "a162427942c03f", fmt.Sprintf("%x", must(encoder.Marshal(Scale{kernels.ToBFloat16(1.5)}))))
	_, err := decode[Scale](must(encoder.Marshal(label{})))
	assert.ErrorContains(t, err, "unknown field")
}

func BenchmarkAMillionFloats(b *testing.B) {
	floats := slices.Repeat([]float32{1.1}, 1_000_000)
	for b.Loop() {
		var back []float32
		require.NoError(b, decoder.Unmarshal(must(encoder.Marshal(floats)), &back))
	}
}
