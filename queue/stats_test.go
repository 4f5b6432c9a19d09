package queue_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

func named(name string) queue.JobOptions { return queue.JobOptions{Name: name} }

// countsByName returns the entries of Stats.Names without their timings.
func countsByName(q *queue.JobQueue) (counts []queue.NameStats) {
	for _, n := range q.Stats().Names {
		counts = append(counts, queue.NameStats{Name: n.Name, Submitted: n.Submitted, Succeeded: n.Succeeded, Failed: n.Failed, Cancelled: n.Cancelled})
	}
	return counts
}

func TestStatsCountEachOutcomeByNameAndSortTheNames(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1, MaxJobs: 8})
	_, release := r.blockingJob(q, named("resize"))
	r.submit(q, named("resize"), failWith(assert.AnError))
	r.submit(q, named("encode"), emptyJob).Cancel()
	r.submitMany(3, q, named("decode"), r.kernelJob)
	r.submitMany(3, q, anyJob, emptyJob)
	assert.ErrorIs(t, errOf(queue.TrySubmit(r.ctx, q, named("rejected"), emptyJob)), queue.ErrFull)
	assert.Equal(t, []queue.NameStats{
		{Name: "decode", Submitted: 3},
		{Name: "encode", Submitted: 1, Cancelled: 1},
		{Name: "resize", Submitted: 2},
	}, countsByName(q))

	release()
	r.ok(q.Drain(r.ctx))
	assert.Equal(t, []queue.NameStats{
		{Name: "decode", Submitted: 3, Succeeded: 3},
		{Name: "encode", Submitted: 1, Cancelled: 1},
		{Name: "resize", Submitted: 2, Succeeded: 1, Failed: 1},
	}, countsByName(q))
}

func TestStatsSummarizeTheTimingsOfTheJobsOfEachNameThatRan(t *testing.T) {
	const jobs = 5
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	_, release := r.blockingJob(q, anyJob)
	futures := map[string][]*queue.Future[int]{
		"host":   r.submitMany(jobs, q, named("host"), emptyJob),
		"kernel": r.submitMany(jobs, q, named("kernel"), r.kernelJob),
	}
	r.submit(q, named("host"), emptyJob).Cancel()
	release()
	r.ok(q.Drain(r.ctx))

	names := q.Stats().Names
	require.Len(t, names, len(futures))
	for _, n := range names {
		summarizes := func(got queue.Latency, part func(queue.Timings) time.Duration) {
			t.Helper()
			var sum time.Duration
			var all []time.Duration
			for _, f := range futures[n.Name] {
				sum += part(f.Timings())
				all = append(all, part(f.Timings()))
			}
			slices.Sort(all)
			assert.EqualValues(t, jobs, got.Count)
			assert.Equal(t, sum, got.Sum)
			assert.InDelta(t, all[jobs/2], got.P50, 0.07*float64(all[jobs/2]))
			assert.InDelta(t, all[jobs-1], got.P99, 0.07*float64(all[jobs-1]))
		}
		summarizes(n.QueuedTime, func(of queue.Timings) time.Duration { return of.Queued })
		summarizes(n.HostTime, func(of queue.Timings) time.Duration { return of.Host })
		summarizes(n.TotalTime, func(of queue.Timings) time.Duration { return of.Total })
	}
}

func TestStatsKeepSixtyFourNamesAndCountTheRestAsOther(t *testing.T) {
	const kept, more = 64, 100
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	name := func(i int) string { return fmt.Sprintf("job %03d", i) }
	var want []queue.NameStats
	for i := range kept {
		r.result(r.submit(q, named(name(i)), emptyJob))
		want = append(want, queue.NameStats{Name: name(i), Submitted: 1, Succeeded: 1})
	}
	assert.Equal(t, want, countsByName(q))

	for i := range more {
		r.result(r.submit(q, named(name(kept+i)), emptyJob))
	}
	r.result(r.submit(q, named(name(0)), emptyJob))
	want[0] = queue.NameStats{Name: name(0), Submitted: 2, Succeeded: 2}
	want = slices.Insert(want, 0, queue.NameStats{Name: "(other)", Submitted: more, Succeeded: more})
	assert.Equal(t, want, countsByName(q))
}

func TestStatsInJSONHaveNamesOnlyOnceAJobHasOne(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	r.result(r.submit(q, anyJob, emptyJob))
	assert.NotContains(t, string(must(json.Marshal(q.Stats()))(t)), `"names"`)
	r.result(r.submit(q, named("decode"), emptyJob))
	assert.Contains(t, string(must(json.Marshal(q.Stats()))(t)), `"names":[{"name":"decode","submitted":1,"succeeded":1,`)
}
