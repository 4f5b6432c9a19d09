package stream

import "time"

const (
	// spellsKept is how many spells a forecast goes by.
	spellsKept = 8
	// Spells shorter than shortestSpell end while the poller spins anyway. After
	// one longer than longestSpell, its usual pauses add little.
	shortestSpell = pollerSpin
	longestSpell  = 100 * time.Millisecond
	// The poller spins from a little before an expected end until a little after:
	// by minMargin, and by a marginShare-th of the spell.
	minMargin   = 15 * time.Microsecond
	marginShare = 64
	// It does so for at most a spinShare-th of the time, of which it can save up maxCredit.
	spinShare = 4
	maxCredit = 4 * time.Millisecond
)

// spell is how long a watched stream went without progress. The poller knows
// only that it ended between two of its looks.
type spell struct{ from, to time.Duration }

// widened returns when to look for the end of another spell like s.
func (s spell) widened() spell {
	margin := minMargin + s.to/marginShare
	return spell{s.from - margin, s.to + margin}
}

func (s spell) overlaps(other spell) bool { return s.from <= other.to && other.from <= s.to }

// forecast tells a poller when to expect progress. Work mostly repeats, so it
// expects spells as long as any that has lately come twice. It has no clock of its own.
type forecast struct {
	recent [spellsKept]spell
	oldest int
	// expected holds the widened spells that have come twice.
	expected []spell
	// credit is how long the poller may still spin, as of creditAt.
	credit, creditAt time.Duration
}

// note takes a spell that has just ended.
func (f *forecast) note(s spell) {
	if s.to < shortestSpell || s.to > longestSpell {
		return
	}
	f.recent[f.oldest] = s
	f.oldest = (f.oldest + 1) % spellsKept
	f.expected = f.expected[:0]
	for i, one := range f.recent {
		for j, other := range f.recent {
			// Of two that agree, the one that is known more exactly is used.
			isBetter := one.to-one.from < other.to-other.from || one.to-one.from == other.to-other.from && i < j
			if one.to > 0 && other.to > 0 && isBetter && one.widened().overlaps(other) {
				f.expected = append(f.expected, one.widened())
				break
			}
		}
	}
}

// never is longer than any pause.
const never = time.Hour

// next returns when a stream that has been quiet for so long is next expected to progress, counted from now.
func (f *forecast) next(quiet time.Duration) spell {
	soonest := spell{from: never}
	for _, s := range f.expected {
		if from := max(0, s.from-quiet); quiet <= s.to && from < soonest.from {
			soonest = spell{from, s.to - quiet}
		}
	}
	return soonest
}

// maySpin brings the credit up to date, and reports whether any is left.
func (f *forecast) maySpin(now time.Duration) bool {
	f.credit = min(maxCredit, f.credit+(now-f.creditAt)/spinShare)
	f.creditAt = now
	return f.credit > 0
}

// spend notes time that is spent spinning for the forecast.
func (f *forecast) spend(d time.Duration) { f.credit = max(-maxCredit, f.credit-d) }
