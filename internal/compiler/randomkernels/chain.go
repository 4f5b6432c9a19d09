package randomkernels

// chainPhase has each group draw a ticket, wait for the group before it, and build on what that one's items wrote.
// Which group gets a ticket is not defined, so nothing here depends on a group's index, or reaches its results.
func (g *generator) chainPhase() string {
	t := g.wordType()
	w := words{
		"T": t.name, "n": g.population(), "rank": g.rank(), "mishap": "",
		"counter": g.zeroBuffer(tUint32, 1), "flags": g.zeroBuffer(t, Groups), "rows": g.buffer(tUint32, (Groups+1)*g.population()),
	}
	if g.mayTry() && g.chance(60) {
		// The groups that wait for this one must end too.
		w["mishap"] = "if " + g.newTrial() + pick(g.Rand, " && ticket == 0", " && ticket == 1") + " && rank == 0 {\npanic(\"on purpose\")\n}\n"
	}
	w["again"] = pick(g.Rand, "", w.fill("before += kernels.LoadAcquire(&$flags[ticket-1])\n"))
	return w.fill(`ticket := int(kernels.AtomicAdd(&$counter[0], 1))
var before $T
if ticket > 0 {
before = kernels.WaitWhile(g, &$flags[ticket-1], 0)
$again}
for it := range g.Items() {
rank := $rank
$mishap$rows[(ticket+1)*$n+rank] += $rows[(ticket+1)*$n-1-rank]*3 + uint32(before)
}
kernels.StoreRelease(&$flags[ticket], before+1)
`)
}
