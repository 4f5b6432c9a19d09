package kernels_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/kernels"
)

func TestDotProductsAgreeWithALoopOverTheBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b, sum := random.Uint32(), random.Uint32(), random.Uint32()
		x, y := binary.LittleEndian.AppendUint32(nil, a), binary.LittleEndian.AppendUint32(nil, b)
		signed, unsigned := int64(sum), int64(sum)
		for i := range x {
			signed += int64(int8(x[i])) * int64(int8(y[i]))
			unsigned += int64(x[i]) * int64(y[i])
		}
		require.Equal(t, int32(signed), kernels.DotInt8x4(a, b, int32(sum)), "%#x and %#x", a, b)
		require.Equal(t, uint32(unsigned), kernels.DotUint8x4(a, b, sum), "%#x and %#x", a, b)
	}
}

func TestDotProductsWrapAround(t *testing.T) {
	assert.Equal(t, int32(math.MinInt32+4*128*128-1), kernels.DotInt8x4(0x80808080, 0x80808080, math.MaxInt32))
	assert.Equal(t, int32(math.MaxInt32), kernels.DotInt8x4(0xff, 1, math.MinInt32))
	assert.Equal(t, uint32(4*255*255-1), kernels.DotUint8x4(math.MaxUint32, math.MaxUint32, math.MaxUint32))
}

func ExampleDotInt8x4() {
	// The bytes are -1, 2, 3 and 4, and then 10 four times.
	fmt.Println(kernels.DotInt8x4(0xff020304, 0x0a0a0a0a, 1000))
	// Output: 1080
}
