package sched

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var (
	seeds     = flag.Uint64("seeds", 1000, "how many random workloads the simulation runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random workload")
)

func simulate(t *testing.T, seed uint64) *simulator {
	w := randomWorkload(t, seed)
	for range 1 + w.random.IntN(4) {
		w.produce(1 + w.random.IntN(40))
	}
	w.run()
	return w.simulator
}

func TestRandomWorkloadsKeepTheInvariants(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { simulate(t, seed) })
	}
}

func TestRandomWorkloadsReachTheRareCases(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(100) {
		maps.Copy(seen, simulate(t, seed).seen)
	}
	assert.ElementsMatch(t, []string{
		"a blocked job is refused", "a child is adopted", "a dependency fails", "a fallback is used",
		"a job has no device left", "a job is abandoned", "a job is admitted in bulk", "a job is cancelled before it runs",
		"a job is repeated", "a job overdraws", "a lead is admitted to a full queue", "a running job is interrupted",
		"a wait is given up", "merged jobs exceed InFlight", "the queue is full",
	}, slices.Collect(maps.Keys(seen)))
}

func TestTheSameSeedGivesTheSameRun(t *testing.T) {
	digests := map[uint64]bool{}
	for seed := range uint64(20) {
		digest := simulate(t, seed).digest
		assert.Equal(t, digest, simulate(t, seed).digest, "seed %d", seed)
		digests[digest] = true
	}
	assert.Len(t, digests, 20, "each seed gives a run of its own")
}

func TestAMillionJobsKeepTheInvariants(t *testing.T) {
	if testing.Short() {
		t.Skip("It is the longest test of the package.")
	}
	t.Parallel()
	// With so little alive, the collector would otherwise run all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	config := Config{MaxJobs: 64, Workers: 4, InFlight: 4, Devices: []DeviceConfig{{Memory: 1000}, {Memory: 300}, {Memory: 1000, CPU: true}}}
	w := &workload{
		simulator: newSimulator(t, config, 1, 3, 20),
		random:    rand.New(rand.NewPCG(*firstSeed, 0)),
		odds: odds{
			priority: 0.3, memory: 0.3, charge: 0.01, pinned: 0.02, someDevices: 0.05, dependency: 0.05, outputs: 0.1,
			failure: 0.01, expiry: 0.01, repeatable: 0.5, children: 0.1, hostFunction: 0.05, waitForRoot: 0.02, giveUp: 0.1,
			try: 0.01, bulk: 0.05, outsideGroup: 0.01, cancel: 0.02, resident: 0.001, cutoff: 0.001,
		},
		longestHost: 5 * time.Microsecond, longestWork: 20 * time.Microsecond, longestPause: 20 * time.Microsecond,
		largest: 200, depth: 3, fanOut: 4, styles: childStyles,
	}
	w.auditEvery = 1000
	w.produce(370_000)
	w.produce(370_000)
	w.after(5*time.Second, func() { w.loseDevice(1) })
	w.run()
	assert.Greater(t, w.submitted, 1_000_000)
	assert.Greater(t, w.starts, 900_000)
}
