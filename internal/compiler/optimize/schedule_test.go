package optimize

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func TestChecksGoAheadOfLoadsButNotOfWhatTheyNeedOrOfStores(t *testing.T) {
	r := newRig()
	first := r.load(r.buffer)
	r.check(r.AddParam(ir.Bool))
	second := r.load(r.shared)
	r.store(r.buffer, r.Binary(ir.Add, first, second, false))
	r.check(r.isZero(r.load(r.buffer)))
	assert.Equal(t, []ir.Op{ir.Branch, ir.Load, ir.Load, ir.Store, ir.Load, ir.Branch}, r.finished(t, ir.Branch, ir.Load, ir.Store))
}
