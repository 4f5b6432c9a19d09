package workgroup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/driver"
)

func TestAtFindsAnItemByItsPlaceInTheGrid(t *testing.T) {
	v := NewVar[int](&driver.Group{ID: [3]int{3, 1, 2}, Size: [3]int{5, 7, 3}})
	require.Len(t, v.All(), 5*7*3)
	for rank := range v.All() {
		assert.Same(t, &v.All()[rank], v.At(15+rank%5, 7+rank/5%7, 6+rank/35))
	}
}

func TestAtWorksFarIntoALargeGrid(t *testing.T) {
	const far = 1<<31 - 2
	v := NewVar[int](&driver.Group{ID: [3]int{far, 60000, 60000}, Size: [3]int{64, 128, 2}})
	assert.Same(t, &v.All()[0], v.At(64*far, 128*60000, 2*60000))
	assert.Same(t, &v.All()[16383], v.At(64*far+63, 128*60000+127, 2*60000+1))
}

func TestTheNextGroupGetsTheSameMemoryZeroed(t *testing.T) {
	g := &driver.Group{Size: [3]int{2, 1, 1}}
	first := NewVar[int](g).All()
	first[1] = 9
	g.ID[2]++
	second := NewVar[int](g).All()
	assert.Same(t, &first[0], &second[0])
	assert.Equal(t, []int{0, 0}, second)
}

func TestVariablesKeepTheirValuesWhenTheSlabGrows(t *testing.T) {
	g := &driver.Group{Size: [3]int{3, 1, 1}}
	var made []Var[int]
	for i := range 100 {
		v := NewVar[int](g)
		copy(v.All(), []int{i, i, i})
		made = append(made, v)
	}
	for i, v := range made {
		assert.Equal(t, []int{i, i, i}, v.All())
	}
}

func TestAWorkerKeepsOneBoundedSlabForAType(t *testing.T) {
	g := &driver.Group{Size: [3]int{1 << 14, 1, 1}}
	for range 3 * maxSlabBytes >> 14 {
		NewVar[byte](g)
	}
	assert.Len(t, g.Kept, 1)
	assert.LessOrEqual(t, len(slabOf[byte](g).values), maxSlabBytes)
}

func TestAVariableMayBeLargerThanASlabOrHaveNoSize(t *testing.T) {
	g := &driver.Group{Size: [3]int{3, 1, 1}}
	assert.Equal(t, 3, len(NewVar[[maxSlabBytes / 2]byte](g).All()))
	assert.Len(t, NewVar[struct{}](g).All(), 3)
}

func TestALaterLaunchReusesTheSlabFromItsStart(t *testing.T) {
	g := &driver.Group{Size: [3]int{2, 1, 1}}
	first := NewVar[int](g).All()
	second := NewVar[int](&driver.Group{Size: g.Size, Kept: g.Kept}).All()
	assert.Same(t, &first[0], &second[0])
}
