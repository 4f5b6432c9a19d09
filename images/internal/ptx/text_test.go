package ptx

import (
	"encoding/binary"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUTF16IsReadInEitherOrderWithOrWithoutAMark(t *testing.T) {
	const text = ".version 7.0 // é 𝛑\n"
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, mark := range []string{"", "\ufeff"} {
			data, err := binary.Append(nil, order, utf16.Encode([]rune(mark+text)))
			require.NoError(t, err)
			for _, tail := range []string{"", "\x00", "\n", "\x1a", "\x00\x00", "\x00\x00\x00"} {
				got := Normalize(slices.Concat(data, []byte(tail)))
				assert.Equal(t, text, string(got), "%v, mark %q, tail %q", order, mark, tail)
			}
		}
	}
}

func TestHalfASurrogatePairDoesNotSwallowTheEndOfAComment(t *testing.T) {
	data, err := binary.Append(nil, binary.LittleEndian, []uint16{'/', '/', 0xd835, '\n', 'x', '\n'})
	require.NoError(t, err)
	assert.Equal(t, "//\ufffd\nx\n", string(Normalize(data)))
}

func TestPlainTextIsNotCopied(t *testing.T) {
	data := []byte(".version 7.0 // é\n")
	assert.Same(t, &data[0], &Normalize(data)[0])
}
