package compare

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
)

func blank() *outcome {
	return &outcome{results: make([]uint64, (randomkernels.Groups+2)*randomkernels.Row), records: make([]lib.Record, 2), texts: make([]lib.Text, 2)}
}

func TestEveryKindOfDifferenceIsNamed(t *testing.T) {
	for want, change := range map[string]func(*outcome){
		"the device's error is broken": func(o *outcome) { o.failure = errors.New("broken") },
		"a race":                       func(o *outcome) { *o = outcome{fault: errors.New("a race")} },
		"o[1] of group 0 is 0x7":       func(o *outcome) { o.results[1] = 7 },
		"o[7] of item 1 is 0x7":        func(o *outcome) { o.results[len(o.results)-1] = 7 },
		"records[0]":                   func(o *outcome) { o.records[0].F5 = 1 },
		"records[1]":                   func(o *outcome) { o.records[1].F4 = float32(math.Copysign(0, -1)) },
		"texts[1]":                     func(o *outcome) { o.texts[1][12] = 'a' },
	} {
		got := blank()
		change(got)
		assert.Contains(t, difference(got, blank()), want)
	}
}

func TestALoneFailureMustHaveGosReasonAndStores(t *testing.T) {
	failed := func(lone bool, reason string, stored byte) *outcome {
		buffer := &randomkernels.Buffer{Element: "uint8", Data: []byte{stored}, LoneTrial: 2}
		return &outcome{failure: &devices.PanicError{Value: reason}, trial: 2, lone: lone, buffers: []*randomkernels.Buffer{buffer}}
	}
	const five, six = "index out of range [5]", "index out of range [6]"
	assert.Empty(t, difference(failed(true, five, 1), failed(true, five, 1)))
	assert.Contains(t, difference(failed(true, six, 1), failed(true, five, 1)), "the device's reason")
	assert.Contains(t, difference(failed(true, five, 0), failed(true, five, 1)), "buffer 0")
	assert.Empty(t, difference(failed(false, six, 0), failed(false, five, 1)))
}

func TestNaNsWithOtherPayloadsDoNotDiffer(t *testing.T) {
	got, want := blank(), blank()
	got.records[0].F4, want.records[0].F4 = math.Float32frombits(0x7fc00001), math.Float32frombits(0xffc00000)
	assert.Empty(t, difference(got, want))
}
