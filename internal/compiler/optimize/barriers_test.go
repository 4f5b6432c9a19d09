package optimize

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func TestABarrierStaysOnlyBetweenAccessesThatConflict(t *testing.T) {
	type step func(r *rig)
	var (
		readBuffer  step = func(r *rig) { r.read(r.buffer) }
		writeBuffer step = func(r *rig) { r.write(r.buffer) }
		writeShared step = func(r *rig) { r.write(r.shared) }
		leaderWrite step = func(r *rig) { r.leaderWrite(r.buffer) }
	)
	for name, c := range map[string]struct {
		steps []step
		kept  int
	}{
		"write, read":               {[]step{writeBuffer, readBuffer}, 1},
		"read, write":               {[]step{readBuffer, writeBuffer}, 1},
		"two reads":                 {[]step{readBuffer, readBuffer}, 0},
		"two spaces":                {[]step{writeBuffer, writeShared}, 0},
		"a conflict beyond another": {[]step{writeBuffer, writeShared, readBuffer}, 1},
		"the leader twice":          {[]step{leaderWrite, leaderWrite}, 0},
		"the leader, then all":      {[]step{leaderWrite, readBuffer}, 1},
		"all, then the leader":      {[]step{readBuffer, leaderWrite}, 1},
	} {
		r := newRig()
		for _, s := range c.steps {
			s(r)
			r.barrier()
		}
		assert.Len(t, r.finished(t, ir.Barrier), c.kept, name)
	}
}

func TestABarrierStaysBetweenTheIterationsOfALoop(t *testing.T) {
	r := newRig()
	r.Count(ir.Int(0), r.AddParam(ir.I64), ir.Int(1), func(*ir.Value) {
		r.write(r.shared)
		r.barrier()
	})
	assert.Len(t, r.finished(t, ir.Barrier), 1)
}
