package program

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/manifest"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// scaleStruct has the three parameters of the kernel Scale.
type scaleStruct[S any] struct {
	By       [3]int64
	From, To S
}

type scaleArgument = scaleStruct[pool.Typed[int64]]

// scaleOfAStruct binds Scale's image to a function that has its parameters in one struct, which compiles to the same.
func (r *rig) scaleOfAStruct() *Bound {
	r.Helper()
	src := r.compiled()
	described := must(manifest.Parse(src.Manifest))(r)
	scale := described.Kernels["Scale"]
	scale.Types = nil
	described.Kernels["Scale"] = scale
	src.Manifest = described.Encode()
	src.Funcs["Scale"] = func(Group, scaleStruct[[]int64]) {}
	return r.bind(r.load(src), "Scale")
}

func TestAStructIsPackedAsItsFieldsWouldBe(t *testing.T) {
	r := start(t)
	arg := scaleArgument{[3]int64{1, 2, 3}, buffer[int64](r, false), buffer[int64](r, false)}
	require.NoError(t, r.pack(r.bind(r.load(r.compiled()), "Scale"), arg.By, arg.From, arg.To))
	args, spans := slices.Clone(r.packer.Args), slices.Clone(r.packer.Spans)
	clear(r.packer.Args)
	require.NoError(t, r.pack(r.scaleOfAStruct(), arg))
	assert.Equal(t, args, r.packer.Args)
	assert.Equal(t, spans, r.packer.Spans)
}

func TestAConstantInAStructIsOnlyRead(t *testing.T) {
	r := start(t)
	scale, constant, plain := r.scaleOfAStruct(), buffer[int64](r, true), buffer[int64](r, false)
	assert.NoError(t, r.pack(scale, scaleArgument{From: constant, To: plain}))
	refusesConstant(t, r.pack(scale, scaleArgument{From: plain, To: constant}), "argument 1, field To")
}

func TestPackingAStructAllocatesNothing(t *testing.T) {
	r := start(t)
	scale, from, to := r.scaleOfAStruct(), buffer[int64](r, false), buffer[int64](r, false)
	a := pool.Access{Device: r.dev, Holds: true}
	grid := Grid{Spec{Unit: Groups, Extent: [3]int{1, 1, 1}}}
	var err error
	allocations := testing.AllocsPerRun(10, func() {
		err = r.packer.Pack(scale, &grid, []any{scaleArgument{From: from, To: to}}, &a)
		for _, held := range a.Held {
			held.Drop()
		}
		a.Held = a.Held[:0]
	})
	require.NoError(t, err)
	assert.Zero(t, allocations)
}

func TestAForeignKernelTakesTheStructOfItsGoFunction(t *testing.T) {
	type both[F, D any] struct {
		Floats  F
		Doubles D
	}
	r := start(t)
	src := r.fromFile("../../../images/testdata/pointers/O2.spv")
	src.Funcs = map[string]any{"scale": func(Group, both[[]float32, []float64]) {}}
	scale := r.bind(r.load(src), "scale")
	floats, doubles := buffer[float32](r, false), buffer[float64](r, false)
	assert.NoError(t, r.pack(scale, both[pool.Typed[float32], pool.Typed[float64]]{floats, doubles}))
	assert.ErrorContains(t, r.pack(scale, both[pool.Typed[float64], pool.Typed[float64]]{doubles, doubles}), "field Floats")
}

func TestAFunctionWithTooManyPartsIsRefused(t *testing.T) {
	r := start(t)
	load := func(values int) error {
		params := []reflect.Type{reflect.TypeFor[Group](), reflect.TypeFor[struct{ Data []int32 }]()}
		params = append(params, slices.Repeat([]reflect.Type{reflect.TypeFor[scaleStruct[[]int64]]()}, values/3)...)
		params = append(params, slices.Repeat([]reflect.Type{reflect.TypeFor[int]()}, values%3)...)
		f := reflect.MakeFunc(reflect.FuncOf(params, nil, false), func([]reflect.Value) []reflect.Value { return nil })
		_, err := r.registry.Load(Source{Funcs: map[string]any{"k": f.Interface()}})
		return err
	}
	assert.NoError(t, load(maxParts-1))
	assert.ErrorIs(t, load(maxParts), devices.ErrBadArgument)
}
