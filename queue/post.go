package queue

import (
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/hot"
)

// post is one device of a job queue.
type post struct {
	dev     *device.Device
	set     deviceSet
	limit   int64
	streams int

	// The queue's mutex guards these.
	// merged counts the jobs in flight that share their commands with others.
	inFlight, lending, merged int
	reserved                  int64
	finished                  int64
	// pace is the recent time between the ends of jobs, while it has any.
	pace, progressed time.Duration

	mu    hot.Mutex // guards what follows
	lanes int
	// spare holds the lanes that no job function has, last used last.
	spare []*lane
}

// lane is a stream that jobs use one after another.
type lane struct {
	*stream
	// jobs counts those that have used it and have not ended.
	jobs atomic.Int32
}

// takeLane returns the stream with the least work ahead, for returnLane. For
// a job that merges, it prefers one where others have gathered.
func (p *post) takeLane(merges bool) (*lane, error) {
	p.mu.Lock()
	best, joins := -1, false
	for i := len(p.spare) - 1; i >= 0 && !joins; i-- {
		l := p.spare[i]
		joins = merges && l.gathering.Load()
		if joins || best < 0 || l.jobs.Load() < p.spare[best].jobs.Load() {
			best = i
		}
	}
	if best >= 0 && (joins || p.spare[best].jobs.Load() == 0 || p.lanes >= p.streams) {
		l := p.spare[best]
		p.spare = append(p.spare[:best], p.spare[best+1:]...)
		l.jobs.Add(1)
		p.mu.Unlock()
		return l, nil
	}
	p.lanes++
	p.mu.Unlock()
	s, err := newStream(p.dev)
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lanes--
		return nil, err
	}
	l := &lane{stream: s}
	l.jobs.Add(1)
	return l, nil
}

func (p *post) returnLane(l *lane) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare = append(p.spare, l)
}

// closeLanes follows the last job.
func (p *post) closeLanes() {
	for _, l := range p.spare {
		l.Shut()
	}
}
