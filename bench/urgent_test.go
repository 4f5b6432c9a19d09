package bench

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
)

// urgentRig prepares job-urgent on the CPU, with other functions for its two kernels.
func urgentRig(t *testing.T, small, heavy func(kernels.Group, []uint32, uint32, uint32)) (*rig, operation) {
	eng, err := engine.Open(engine.Options{Devices: "host", CacheLimit: engine.Off})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, eng.Close()) })
	program, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"tick": small, "churn": heavy}})
	require.NoError(t, err)
	r := &rig{ctx: t.Context(), opts: new(Options), dev: eng.Devices()[0], program: program}
	op, err := urgentJobs(r)
	require.NoError(t, err)
	return r, op
}

func TestTheFloodIsSteadyBeforeUrgentJobsAndGoneAfter(t *testing.T) {
	var flooded, floodedAtUrgent atomic.Int64
	r, op := urgentRig(t,
		func(g kernels.Group, count []uint32, step, item uint32) {
			floodedAtUrgent.Store(flooded.Load())
			tick(g, count, step, item)
		},
		func(g kernels.Group, count []uint32, rounds, mark uint32) {
			if g.ID() == 0 {
				flooded.Add(1)
			}
			churn(g, count, rounds, mark)
		})
	before := flooded.Load()
	require.NoError(t, op(1))
	after := flooded.Load()
	assert.GreaterOrEqual(t, floodedAtUrgent.Load()-before, int64(floodGoroutines))

	require.NoError(t, r.verify())
	require.NoError(t, r.close())
	assert.Equal(t, after, flooded.Load(), "a job of the flood ran after the operation")
}

func TestOnlyTheUrgentJobsAreTimed(t *testing.T) {
	const jobs = 3
	r, op := urgentRig(t, tick, churn)
	defer func() { assert.NoError(t, r.close()) }()
	r.laps = make([]float64, 0, 2*jobs)
	require.NoError(t, op(jobs))
	start := time.Now()
	counted, err := r.time(op, jobs)
	whole := time.Since(start)
	require.NoError(t, err)

	require.Len(t, r.laps, 2*jobs)
	var sum time.Duration
	for _, lap := range r.laps[jobs:] {
		sum += time.Duration(lap)
	}
	assert.Equal(t, sum, counted)
	assert.Less(t, counted, whole-jobs*urgentPause)
}

func TestUrgentJobsAndTheFloodAreBothVerified(t *testing.T) {
	idle := func(kernels.Group, []uint32, uint32, uint32) {}
	hasty := func(g kernels.Group, count []uint32, rounds, mark uint32) { churn(g, count, rounds-1, mark) }
	for name, pair := range map[string][2]func(kernels.Group, []uint32, uint32, uint32){
		"the urgent kernel does nothing":   {idle, churn},
		"the flood's kernel skips a round": {tick, hasty},
	} {
		t.Run(name, func(t *testing.T) {
			r, op := urgentRig(t, pair[0], pair[1])
			defer func() { assert.NoError(t, r.close()) }()
			require.NoError(t, op(1))
			require.ErrorContains(t, r.verify(), "the work was not done")
		})
	}
}
