package fast

import (
	"math/rand/v2"
	"testing"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestCollectivesKeepTheBarriersThatMemoryNeeds(t *testing.T) {
	rig.Agree(t, "BroadcastAgain", kernels.Groups(3), 5, draw(3*96, (*rand.Rand).Int32))
	rig.Agree(t, "ShareAcrossShuffles", kernels.Groups(3), draw(3*64, (*rand.Rand).Int32))
}

func TestOneVariableCanBeBothArgumentsOfAnExchange(t *testing.T) {
	lanes := draw(2*33, func(r *rand.Rand) int { return r.IntN(36) - 2 })
	keys := draw(2*33, func(r *rand.Rand) uint32 { return r.Uint32N(3) })
	rig.Agree(t, "ExchangeInPlace", kernels.Groups(2), lanes, keys)
}

func TestAVariableInMemoryCanBeExchanged(t *testing.T) {
	rig.Agree(t, "ExchangeFromMemory", kernels.Groups(3), draw(3*7, (*rand.Rand).Int32), rig.Zeros[[2]int32](3*7))
}
