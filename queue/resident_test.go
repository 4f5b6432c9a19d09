package queue_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

func downloadTable(j *queue.Job, table *queue.Resident[uint32]) ([]uint32, error) {
	buf, err := table.On(j)
	if err != nil {
		return nil, err
	}
	out := make([]uint32, buf.Len())
	return out, queue.Download(j.Stream(), out, buf)
}

// readTable returns what a new job on dev sees.
func (r *rig) readTable(q *queue.JobQueue, dev devices.Device, table *queue.Resident[uint32]) []uint32 {
	r.Helper()
	read := func(j *queue.Job) ([]uint32, error) { return downloadTable(j, table) }
	return must(must(queue.Submit(r.ctx, q, queue.JobOptions{Device: dev}, read))(r).Wait(r.ctx))(r)
}

func reserved(q *queue.JobQueue) int { return int(q.Stats().Devices[0].Reserved) }

func TestAJobKeepsItsVersionOfResidentDataUntilItEnds(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	table := must(queue.NewResident(q, tableOf(10)))(t)
	j, end := r.runningJob(q, anyJob)
	first := must(table.On(j))(t)
	next := tableOf(30)
	r.ok(table.Replace(r.ctx, next))
	clear(next)
	assert.Equal(t, 4*(10+30), reserved(q), "the new version is uploaded ahead of its jobs")
	assert.Equal(t, tableOf(30), r.readTable(q, r.dev, table))
	assert.Equal(t, tableOf(30), r.readTable(q, r.cpu(), table))
	got := must(downloadTable(j, table))(t)
	end()
	assert.Equal(t, tableOf(10), got)
	assert.Equal(t, 4*30, reserved(q))
	assert.ErrorIs(t, queue.Download(r.s, got, first), devices.ErrClosed)
	assert.Equal(t, 30, must(table.On(j))(t).Len(), "a job that has ended gets the current version")
	r.ok(table.Replace(r.ctx, nil))
	assert.Empty(t, r.readTable(q, r.dev, table))
	assert.Zero(t, reserved(q))
}

func TestJobsUseThePresentVersionWhileTheNextIsUploaded(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	table := must(queue.NewResident(q, tableOf(10)))(t)
	r.readTable(q, r.dev, table)
	length := func(j *queue.Job) (int, error) {
		buf, err := table.On(j)
		return buf.Len(), err
	}
	release := r.gate(r.gpu.Stall())
	ctx, cancel := context.WithCancel(r.ctx)
	abandoned := r.untilBlocked(func() error { return table.Replace(ctx, tableOf(20)) })
	replaced := r.untilBlocked(func() error { return table.Replace(r.ctx, tableOf(30)) })
	cancel()
	assert.ErrorIs(t, receive(r, abandoned), context.Canceled)
	assert.Equal(t, 10, r.result(r.submit(q, anyJob, length)))
	r.readTable(q, r.cpu(), table)
	release()
	r.ok(receive(r, replaced))
	assert.EqualValues(t, 4*30, q.Stats().Devices[1].Reserved, "a device that got the old version meanwhile gets the new one too")
	assert.Equal(t, 30, r.result(r.submit(q, anyJob, length)))
	r.eventually("the abandoned version is freed", func() bool { return reserved(q) == 4*30 })
}

func TestAReplaceThatFailsLeavesThePresentVersion(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: 4 * 100})
	table := must(queue.NewResident(q, tableOf(60)))(t)
	r.readTable(q, r.dev, table)
	r.readTable(q, r.cpu(), table)
	assert.ErrorIs(t, table.Replace(r.ctx, tableOf(101)), devices.ErrOutOfMemory)
	assert.ErrorIs(t, table.Replace(r.ctx, tableOf(41)), devices.ErrOutOfMemory)
	r.gpu.Fail(fakedriver.Copy, 1, nil)
	assert.ErrorContains(t, table.Replace(r.ctx, tableOf(40)), "new version of resident data")
	assert.Equal(t, tableOf(60), r.readTable(q, r.dev, table))
	assert.EqualValues(t, 4*60, q.Stats().Devices[1].Reserved)
	r.ok(table.Replace(r.ctx, tableOf(40)))
	assert.Equal(t, 4*40, reserved(q))
	assert.ErrorIs(t, (*queue.Resident[byte])(nil).Replace(r.ctx, nil), devices.ErrBadArgument)
}

func TestReplaceWaitsForTheRoomOfAnOlderVersionUnlessAJobCallsIt(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: 4 * 100})
	table := must(queue.NewResident(q, tableOf(40)))(t)
	j, end := r.runningJob(q, anyJob)
	must(table.On(j))(t)
	r.ok(table.Replace(j.Context(), tableOf(41)))
	assert.ErrorIs(t, table.Replace(j.Context(), tableOf(42)), devices.ErrOutOfMemory)
	replaced := r.untilBlocked(func() error { return table.Replace(r.ctx, tableOf(43)) })
	end()
	r.ok(receive(r, replaced))
	assert.Equal(t, 4*43, reserved(q))
}

func TestReplacePassesOverALostDevice(t *testing.T) {
	r := startWith(t, engine.Options{}, fakedriver.Options{}, fakedriver.Options{})
	q := r.jobQueue(fourWorkers)
	spare := r.eng.Devices()[1]
	table := must(queue.NewResident(q, tableOf(10)))(t)
	r.readTable(q, r.dev, table)
	r.readTable(q, spare, table)
	r.gpu.Lose()
	r.ok(table.Replace(r.ctx, tableOf(20)))
	assert.Equal(t, tableOf(20), r.readTable(q, spare, table))
}

func TestCloseFreesEveryVersionOfResidentData(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	table := must(queue.NewResident(q, tableOf(10)))(t)
	j, end := r.runningJob(q, anyJob)
	must(table.On(j))(t)
	r.ok(table.Replace(r.ctx, tableOf(20)))
	release := r.gate(r.gpu.Stall())
	replaced := r.untilBlocked(func() error { return table.Replace(r.ctx, tableOf(30)) })
	r.ok(table.Close())
	release()
	assert.ErrorIs(t, receive(r, replaced), devices.ErrClosed)
	assert.Zero(t, reserved(q))
	assert.ErrorIs(t, errOf(table.On(j)), devices.ErrClosed)
	assert.ErrorIs(t, table.Replace(r.ctx, tableOf(1)), devices.ErrClosed)
	end()
	assert.Zero(t, reserved(q))
}
