package bench

import "time"

// overlong is the time from which a run counts as very slow. Two such runs in a row end a warm-up early.
func (opts *Options) overlong() time.Duration { return 50 * opts.SampleTime }

// calibrate warms op up, and returns how many operations fill a sample.
func calibrate(r *rig, op operation, unit int) (int, error) {
	// A case may count only a part of its time, but it is the whole that fills a sample.
	run := func(n int) (time.Duration, error) {
		start := time.Now()
		_, err := r.time(op, n)
		return max(1, time.Since(start)), err
	}
	// The first run builds kernels and fills pools.
	first, err := run(unit)
	if err != nil {
		return 0, err
	}
	// One run may be long only because the process was interrupted, so it takes two.
	for n, confirming := unit, false; ; {
		took, err := run(n)
		if err != nil {
			return 0, err
		}
		long := took >= r.opts.SampleTime*2/3
		// An operation that was very slow in both of its first two runs is spared a third.
		verySlow := n == unit && min(first, took) >= r.opts.overlong()
		if long && confirming || verySlow {
			return n, nil
		}
		confirming = long
		if !long {
			n = max(n/unit+1, int(float64(n/unit)*min(8, float64(r.opts.SampleTime)/float64(took)))) * unit
		}
	}
}
