package queue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const batchTime = 200 * time.Microsecond

// endBatch tells l of a batch of n that ends now, with one request gathering, and returns until when that is held.
func endBatch(l *linger, now time.Duration, n int) time.Duration {
	l.expect(now, n, 1)
	l.woken(now, batchTime)
	return l.hold(now)
}

func TestLingerEndsAsTheLastCallerComesBack(t *testing.T) {
	var l linger
	assert.Equal(t, time.Second+batchTime/2, endBatch(&l, time.Second, 3))
	for range 3 {
		assert.NotZero(t, l.hold(time.Second))
		l.arrive(time.Second)
	}
	assert.Zero(t, l.hold(time.Second))
}

func TestLingerIsBoundedAfterALongBatch(t *testing.T) {
	var l linger
	l.expect(time.Second, 2, 0)
	l.woken(time.Second, time.Hour)
	assert.Equal(t, time.Second+longestLinger, l.hold(time.Second))
	assert.Zero(t, l.hold(time.Second+longestLinger))
}

func TestLingerBacksOffWhileCallersStayAwayAndRecoversWhenTheyReturn(t *testing.T) {
	var l linger
	now := time.Second
	// lingers runs batches of 8, of whose callers some come back in time, and counts those that were waited for.
	lingers := func(batches, back int) (count int) {
		for range batches {
			if endBatch(&l, now, 8) != 0 {
				count++
			}
			for range back {
				l.arrive(now)
			}
			now += batchTime
			assert.Zero(t, l.hold(now))
			l.sent()
		}
		return count
	}
	assert.Equal(t, 100, lingers(100, 5))
	assert.Less(t, lingers(640, 4), 20)
	lingers(mostSkips+1, 8)
	assert.Equal(t, 100, lingers(100, 8))
}
