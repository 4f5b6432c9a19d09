package randomkernels

import (
	"fmt"
	"os"
)

// maxPhases bounds the size of a kernel, its parameters and its group's memory.
const maxPhases = 5

// words are what a template's $names stand for.
type words map[string]any

// fill panics at a name that it lacks, which is a mistake in the template.
func (w words) fill(template string) string {
	return os.Expand(template, func(name string) string {
		word, ok := w[name]
		if !ok {
			panic("randomkernels: no word for $" + name)
		}
		return fmt.Sprint(word)
	})
}

// scoped returns a block, at whose end all that body declared is observed.
func (g *generator) scoped(body func() string) string {
	defer g.enter()()
	first, firstOfItems := len(g.vars), len(g.itemVars)
	text := body()
	return "{\n" + text + g.observe(first) + g.observeItemVars(firstOfItems) + "}\n"
}

// phase returns one of f, or nothing if the kernel has enough.
func (g *generator) phase(f feature) string {
	// A large array leaves little of the group's memory.
	if g.phases >= maxPhases || g.has(large) && g.phases >= 2 {
		return ""
	}
	g.phases++
	return g.scoped(func() string { return f.phase(g) })
}

// topPhases returns a phase of each feature that has them, for the kernel's outermost block.
func (g *generator) topPhases() (text string) {
	for _, i := range g.Perm(len(g.features)) {
		f := g.features[i]
		if f.phase == nil {
			continue
		}
		g.budget = 3
		if phase := g.phase(f); f.once || phase == "" || g.chance(70) {
			text += phase
		} else {
			text += g.groupControl() + phase
		}
	}
	return text
}

// groupControl returns the head of a loop or a branch. Most take a different course in each group.
func (g *generator) groupControl() string {
	return pick(g.Rand, "for range id + 1 ", "for range 2 ", "for range in[id]&1 + 1 ", "if id != 1 ", "if in[id]&3 != 2 ")
}
