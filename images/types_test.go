package images

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTypesAreSpelledLikeGo(t *testing.T) {
	float := scalarType(Float, 4)
	for want, typ := range map[string]*Type{
		"float32":               float,
		"int64":                 scalarType(Int, 8),
		"*float32":              {Kind: Pointer, Elem: float},
		"pointer":               pointerType(Pointer),
		"local *float32":        {Kind: Local, Elem: float},
		"local pointer":         pointerType(Local),
		"[4]float32":            {Kind: Array, Len: 4, Elem: float},
		"struct{int8, float32}": {Kind: Struct, Fields: []Field{{0, scalarType(Int, 1)}, {4, float}}},
		"1 byte":                bitsType(1),
		"4 bytes":               bitsType(4),
		"opaque":                opaqueType(),
		"unknown":               nil,
	} {
		assert.Equal(t, want, typ.String())
	}
}

func TestLongTypesAreCutShort(t *testing.T) {
	typ := scalarType(Float, 4)
	for range 50 {
		typ = &Type{Kind: Struct, Fields: slices.Repeat([]Field{{Type: typ}}, 50)}
		assert.Less(t, len(typ.String()), 150)
		assert.Contains(t, typ.String(), "...}")
	}
}
