package bench

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// These are the limits that [Options] states.
const (
	maxSamples  = 1_000_000
	maxCaseTime = time.Hour
)

// settleSamples fills in the defaults, and refuses what would never finish.
func (o *Options) settleSamples() error {
	o.Samples = cmp.Or(o.Samples, 15)
	o.SampleTime = cmp.Or(o.SampleTime, 20*time.Millisecond)
	switch {
	case o.Samples < 0 || o.SampleTime < 0:
		return fmt.Errorf("%w: the number or the time of samples is negative", devices.ErrBadArgument)
	case o.Samples > maxSamples:
		return fmt.Errorf("%w: %d samples are more than the limit of %d", devices.ErrBadArgument, o.Samples, maxSamples)
	case o.SampleTime > maxCaseTime/time.Duration(o.Samples):
		return fmt.Errorf("%w: %d samples with a sample time of %v take more than the limit of an hour for each case",
			devices.ErrBadArgument, o.Samples, o.SampleTime)
	}
	return nil
}
