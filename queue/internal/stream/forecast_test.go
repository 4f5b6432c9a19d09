package stream

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const µs = time.Microsecond

func TestASpellIsExpectedOnceItHasComeTwice(t *testing.T) {
	var f forecast
	f.note(spell{800 * µs, 1050 * µs})
	f.note(spell{5000 * µs, 5200 * µs})
	assert.Equal(t, never, f.next(0).from)

	f.note(spell{1000 * µs, 1001 * µs})
	next := f.next(400 * µs)
	assert.InDelta(t, 570*µs, next.from, float64(5*µs), "the more exact of the two counts")
	assert.InDelta(t, 630*µs, next.to, float64(5*µs))
	assert.Zero(t, f.next(1000*µs).from)
	assert.Equal(t, never, f.next(1100*µs).from, "it is overdue")
}

func TestSpellsThatTakeTurnsAreEachExpected(t *testing.T) {
	var f forecast
	for range 3 {
		f.note(spell{1000 * µs, 1000 * µs})
		f.note(spell{3000 * µs, 3000 * µs})
	}
	assert.InDelta(t, 1000*µs, f.next(0).from, float64(50*µs))
	assert.InDelta(t, 1000*µs, f.next(2000*µs).from, float64(100*µs))
}

func TestOldSpellsAreForgotten(t *testing.T) {
	var f forecast
	f.note(spell{1000 * µs, 1000 * µs})
	f.note(spell{1000 * µs, 1000 * µs})
	for i := range spellsKept {
		length := time.Duration(i+2) * time.Millisecond
		f.note(spell{length, length})
	}
	assert.Equal(t, never, f.next(0).from)
}

func TestAPollerThatAlwaysExpectsProgressSpinsForAQuarterOfTheTime(t *testing.T) {
	var f forecast
	var spun time.Duration
	for now := time.Duration(0); now < time.Second; now += 10 * µs {
		if f.maySpin(now) {
			f.spend(10 * µs)
			spun += 10 * µs
		}
	}
	assert.InEpsilon(t, time.Second/4, spun, 0.05)
}
