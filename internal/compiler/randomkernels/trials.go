package randomkernels

import "fmt"

// maxTrials bounds the launches of a kernel beyond its first.
const maxTrials = 10

// One check that fails hides every other, and all results too. So code that may well fail runs
// in one launch only, which is its trial, and the launch whose trial is 0 has none of it.

// mayTry reports whether the kernel has room for another trial.
func (g *generator) mayTry() bool { return g.checked && g.trials < maxTrials }

// newTrial returns a condition that holds in a launch of its own. Call it only if mayTry.
func (g *generator) newTrial() string {
	g.trials++
	return fmt.Sprint("trial == ", g.trials)
}

// loneTrial is newTrial for one item or group, whose id is below owners. Nothing else uses the buffers among args.
func (g *generator) loneTrial(owners int, args []any) string {
	condition := fmt.Sprint(g.newTrial(), " && id == ", g.IntN(owners))
	g.loneTrials = append(g.loneTrials, g.trials)
	for _, arg := range args {
		if b, ok := arg.(*Buffer); ok {
			b.LoneTrial = g.trials
		}
	}
	return condition
}

// mishap sometimes returns a statement for an item loop, in whose trial a few items fail a check.
func (g *generator) mishap() string {
	if !g.mayTry() || !g.chance(20) {
		return ""
	}
	who := pick(g.Rand, fmt.Sprint("id == ", g.IntN(g.everyone())), fmt.Sprint("rank == ", g.population()-1), "rank == 0", "rank >= 32", "rank&1 == 1")
	how := pick(g.Rand, "o[0] += input[len(input)+rank]", "o[0] /= uint64(rank - lib.Same(rank))", `panic("on purpose")`)
	return fmt.Sprintf("if %s && %s {\n%s\n}\n", g.newTrial(), who, how)
}
