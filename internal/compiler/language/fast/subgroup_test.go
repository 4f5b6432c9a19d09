package fast

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestSubGroupsOfADeclaredGroupGiveTheCPUsBits(t *testing.T) {
	for kernel, s := range map[string]shape{
		"Exchange256": {256, 1, 1}, "Exchange64By4": {64, 1, 1}, "Exchange100": {100, 1, 1}, "Exchange5x7x3By16": {5, 7, 3},
	} {
		t.Run(kernel, func(t *testing.T) {
			in := samples(s.len())
			for _, lane := range []int{0, 3, 15, 31, 32, -1, 1 << 32} {
				rig.Agree(t, kernel, s.grid(sampleGroups), lane, in, rig.Zeros[exchanged](len(in)))
			}
		})
	}
}

func TestSubGroupsOfSizesGivenAtLaunchGiveTheCPUsBits(t *testing.T) {
	eachShape(t, "Exchange", func(t *testing.T, s shape) {
		in := samples(s.len())
		for _, size := range []int{1, 2, 4, 8, 16, 32} {
			rig.Agree(t, "Exchange", s.grid(sampleGroups), size, size/2, in, rig.Zeros[exchanged](len(in)))
		}
	})
}

func TestAShortLastSubGroupHasKnownResults(t *testing.T) {
	r := rig.Start(t)
	in := make([]sample, 100)
	for i := range in {
		in[i] = sample{Float: float32(i), Narrow: int8(i), Vote: i != 97, Map: affine{1, uint8(i)}, Wide: uint64(i % 2), Lane: 1}
	}
	out := rig.Upload(r, rig.Zeros[exchanged](len(in)))
	r.OK(prog.Exchange100(r.Stream, kernels.Groups(1), 3, rig.Upload(r, in).Buffer, out.Buffer))
	assert.Equal(t, exchanged{
		ID: 3, Lane: 2, Count: 4, Sum: 96 + 97 + 98 + 99, Max: 99, Inclusive: 96 + 97 + 98, Min: 96, Exclusive: 96 + 97 - 256,
		Reduce: affine{1, 96 + 97 + 98 + 99 - 256}, Scan: affine{3, 5 + 96 + 97}, Broadcast: affine{1, 99},
		Shuffle: 1, Any: true, All: false, Ballot: 0b1101, Match: 0b0101,
	}, out.Contents(r)[98])
}

func TestABadSizeOfSubGroupFails(t *testing.T) {
	r := rig.Start(t)
	in, out := rig.Upload(r, rig.Zeros[sample](64)), rig.Upload(r, rig.Zeros[exchanged](64))
	for _, size := range []int{0, -4, 3, 64, 1<<32 + 4} {
		r.OK(prog.Exchange(r.Stream, kernels.Groups(1).Group(64), size, 0, in.Buffer, out.Buffer))
		assert.ErrorContains(t, r.Sync(), "the size must be 1, 2, 4, 8, 16 or 32")
	}
}
