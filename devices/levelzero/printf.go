package levelzero

import (
	"bytes"
	"encoding/binary"

	"github.com/hoist-gpu/hoist/images"
)

// prints reports whether img may call printf.
func prints(img *images.Image) bool {
	// The name is in a zebin's notes on arguments, and in SPIR-V that imports the function.
	if named := bytes.Contains(img.Data, []byte("printf")); named || img.Format != images.SPIRV {
		return named
	}
	const headerWords, opExtInst, openCLPrintf = 5, 12, 184
	word := func(i int) int { return int(binary.LittleEndian.Uint32(img.Data[4*i:])) }
	for i := headerWords; i+4 < len(img.Data)/4; i += max(1, word(i)>>16) {
		if word(i)&0xffff == opExtInst && word(i+4) == openCLPrintf {
			return true
		}
	}
	return false
}
