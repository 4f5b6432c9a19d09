package conformance_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestAKernelWithMaxntidGetsThatGroupByDefault(t *testing.T) {
	need(t, target.Backend == "cuda", "a CUDA device, since only PTX and cubins state a largest group")
	needCompiler(t)
	r := start(t)
	for _, file := range []string{"bounded.ptx", "bounded.cubin"} {
		r.run(file, func(r *rig) {
			r.prog = must(r.eng.Load(features.Images(file)...))(r)
			limits, err := r.kernel("row").Limits(r.dev)
			need(r.T, file == "bounded.ptx" || !errors.Is(err, devices.ErrNoImage), "a device that runs code for sm_90")
			r.ok(err)
			assert.Equal(r, 96, limits.GroupItems)
			assert.Equal(r, 96, limits.MaxGroupItems)
			assert.Zero(r, limits.RequiredGroup)

			gets := func(name string, grid kernels.Grid, want ...uint32) {
				r.Helper()
				shape := upload(r, make([]uint32, 3))
				r.launch(name, grid, shape)
				expect(r, want, shape)
			}
			for _, grid := range []kernels.Grid{kernels.Over(1), kernels.Over(1000, 3), kernels.Groups(7), kernels.Teams(4), kernels.Teams(0)} {
				gets("row", grid, 96, 1, 1)
				gets("large", grid, 512, 1, 1)
				gets("block", grid, 8, 4, 2)
			}
			gets("row", kernels.Groups(2).Group(32), 32, 1, 1)
			gets("row", kernels.Groups(2).Group(8, 12), 8, 12, 1)
			gets("block", kernels.Groups(2).Group(64), 64, 1, 1)
			gets("row", kernels.Groups(2).ThreadLimit(32), 32, 1, 1)
			gets("beyond", kernels.Groups(2), 128, 1, 1)
			refused(r, r.s.Launch(r.kernel("row"), kernels.Groups(2).Group(97), nil), devices.ErrBadArgument,
				"kernel row", "97 items", "allows 96", ".maxntid")
			gets("row", kernels.Groups(1), 96, 1, 1)
		})
	}
}
