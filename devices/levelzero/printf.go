package levelzero

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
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

// settle covers the moment between a list's last event and its becoming idle.
const settle = uintptr(100 * time.Microsecond)

// Intel's driver writes out what kernels have printed when a wait on their own
// list finds it idle. A wait on a later event, or on another list, does not.
// A failure of these waits shows at the stream's next one.

// flushOutput is called when an event of s has passed.
func (s *stream) flushOutput() {
	if !s.mu.TryLock() {
		return // a command is being appended, and is waited for in its turn
	}
	defer s.mu.Unlock()
	if s.list != 0 {
		s.flushListLocked(s.list)
		s.flushListLocked(s.cooperative.list)
	}
}

func (s *stream) flushListLocked(list uintptr) {
	if s.prints && list != 0 {
		s.dev.api.CallWith(&s.block, &ze.Fn.ListHostSynchronize, list, settle)
	}
}
