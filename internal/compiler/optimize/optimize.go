// Package optimize removes the waste from a finished kernel: checks that cannot
// fail, barriers that order nothing, zeros that nothing reads, and bits that are
// never set. It leaves registers and instruction choice to the drivers.
//
// It works on a graph of blocks in which every variable has become values and
// phis. A kernel that has no race does the same as before, and fails the same
// check with the same numbers after the same stores.
package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// Kernel changes k in place.
func Kernel(k *ir.Kernel) {
	g := newGraph(k)
	g.clean()
	if g.promoteMemory() {
		g.clean()
	}
	g.dropZeroing()
	g.dropBarriers()
	g.simplify()
	g.joinConditions()
	g.chooseWithoutBranches()
	g.mergeChecks()
	g.loadEarly(k)
	g.splitAddresses()
	g.shareValues()
	g.widenAccesses()
	g.narrowIntegers()
	g.shareValues()
	k.Code = g.code()
	checkFirst(k)
}

// clean turns variables into values, and removes what is constant, repeated or unused.
func (g *graph) clean() {
	g.removeVariables()
	g.simplify()
	// A comparison that is decided can make others so, but seldom a second time.
	for range 2 {
		if !g.prove() {
			break
		}
		g.simplify()
	}
}
