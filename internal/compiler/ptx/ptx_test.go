package ptx

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func TestAHintAsksForNoMoreRegistersThanTheGroupHasRoomFor(t *testing.T) {
	for group, want := range map[[3]int]int{{}: 200, {256, 1, 1}: 200, {288, 1, 1}: 168, {16, 32, 1}: 128, {1024, 1, 1}: 64} {
		k := &ir.Kernel{Name: "K", Group: group, Registers: 200, Code: []*ir.Value{{Op: ir.Return}}}
		assert.Contains(t, string(Emit(&ir.Module{Kernels: []*ir.Kernel{k}})), fmt.Sprintf(".maxnreg %d\n", want))
	}
}
