package kerneltest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/interp"
)

// inTurn returns a body in which each item runs one of the pieces of code.
func inTurn(pieces ...string) string {
	var cases, blocks strings.Builder
	for i, piece := range pieces {
		fmt.Fprintf(&cases, " %d %%item%d", i, i)
		fmt.Fprintf(&blocks, "%%item%d = OpLabel\n%s\nOpBranch %%end\n", i, strings.ReplaceAll(piece, "%old", fmt.Sprintf("%%old%d", i)))
	}
	return "OpSwitch %i %end" + cases.String() + "\n" + blocks.String() + "%end = OpLabel"
}

func TestOnlyAReleaseThatIsAcquiredProtectsData(t *testing.T) {
	// The data is at %a, and the flag at %b.
	const write, read = "OpStore %a %one\n", "\n%x = OpLoad %uBITS %a"
	store := func(order string) string { return "OpAtomicStore %b %device %" + order + " %one" }
	load := func(order string) string { return "%old = OpAtomicLoad %uBITS %b %device %" + order }
	add := func(order string) string { return "%old = OpAtomicIAdd %uBITS %b %device %" + order + " %one" }
	failToSwap := func(order string) string {
		return "%old = OpAtomicCompareExchange %uBITS %b %device %sequential %" + order + " %one %zero"
	}
	for name, c := range map[string]struct {
		groups []string
		safe   bool
	}{
		"release and acquire":          {[]string{write + store("release"), load("acquire") + read}, true},
		"sequential":                   {[]string{write + add("sequential"), load("sequential") + read}, true},
		"set by a relaxed add":         {[]string{write + add("relaxed"), load("acquire") + read}, false},
		"set by an acquiring add":      {[]string{write + add("acquire"), load("acquire") + read}, false},
		"read by a relaxed add":        {[]string{write + store("release"), add("relaxed") + read}, false},
		"read by a releasing add":      {[]string{write + store("release"), add("release") + read}, false},
		"read by a relaxed load":       {[]string{write + store("release"), load("relaxed") + read}, false},
		"a store learns nothing":       {[]string{write + store("release"), store("sequential") + read}, false},
		"written after the release":    {[]string{store("release") + "\n" + write, load("acquire") + read}, false},
		"a relaxed add continues":      {[]string{write + store("release"), add("relaxed"), load("acquire") + read}, true},
		"a releasing add continues":    {[]string{write + store("release"), add("release"), load("acquire") + read}, true},
		"a relaxed store ends":         {[]string{write + store("release"), store("relaxed"), load("acquire") + read}, false},
		"a releasing store ends":       {[]string{write + store("release"), store("release"), load("acquire") + read}, false},
		"what was learned is released": {[]string{write + store("release"), load("acquire") + "\n" + store("release"), load("acquire") + read}, true},
		"a failed swap acquires":       {[]string{write + store("release"), failToSwap("acquire") + read}, true},
		"a failed swap is relaxed":     {[]string{write + store("release"), failToSwap("relaxed") + read}, false},
	} {
		for _, bits := range []string{"32", "64"} {
			t.Run(name+"/"+bits, func(t *testing.T) {
				r := start(t)
				launch := r.assembled(assembly{bits: bits, body: inTurn(c.groups...)})
				r.ok(launch(kernels.Groups(len(c.groups)).Group(1), zeros[byte](r, 8), zeros[byte](r, 8)))
				if c.safe {
					assert.NoError(t, r.sync())
				} else {
					assert.ErrorContains(t, r.sync(), "race between groups on byte 0 of a")
				}
			})
		}
	}
}

func TestAtomicExtremesHaveTheirSignAndWidth(t *testing.T) {
	checkExtremes[int32](t, "32", math.MinInt32)
	checkExtremes[int64](t, "64", math.MinInt64)
}

func checkExtremes[T int32 | int64](t *testing.T, bits string, least T) {
	r := start(t)
	for op, want := range map[string]T{"SMin": least, "SMax": 9, "UMin": 2, "UMax": -1} {
		launch := r.assembled(assembly{bits: bits, body: "%x = OpLoad %uBITS %ai\n%old = OpAtomic" + op + " %uBITS %b %device %relaxed %x"})
		b := upload[T](r, 5)
		r.ok(launch(kernels.Groups(2).Group(2), upload[T](r, 9, least, -1, 2), b))
		assert.Equal(t, []T{want}, download(r, b), "%s of %s bits", op, bits)
	}
}

func TestItemsMaySpinOnTheFailureRecord(t *testing.T) {
	// The first two groups wait for a flag that is never set, until the third fails.
	image := start(t).assemble(assembly{declarations: "%last = OpConstant %u64 5", body: `
		%fails = OpIEqual %bool %i %last
		OpBranchConditional %fails %fail %spin
		%fail = OpLabel
		OpStore %b %one
		OpReturn
		%spin = OpLabel
		%flag = OpAtomicLoad %u32 %a %device %acquire
		%code = OpLoad %u32 %b Volatile
		%either = OpBitwiseOr %u32 %flag %code
		%waits = OpIEqual %bool %either %zero
		OpBranchConditional %waits %spin %end
		%end = OpLabel`})
	run := func(lastIsRecord bool) error {
		turns := 0
		l := &interp.Launch{
			Kernel: must(must(decode.Parse(image, nil))(t).Kernel("k"))(t), Memory: new(interp.Memory),
			Groups: [3]uint32{3, 1, 1}, Size: [3]uint32{2, 1, 1}, Resident: 1, Reports: lastIsRecord,
			Stopped: func() error {
				turns++
				if turns > 1000 {
					return errors.New("it does not end")
				}
				return nil
			},
		}
		for range 2 {
			region := interp.NewRegion(4)
			l.Memory.Add(region)
			l.Args = append(l.Args, binary.LittleEndian.AppendUint64(nil, region.Address))
		}
		return l.Run()
	}
	require.NoError(t, run(true))
	assert.ErrorContains(t, run(false), "race between groups on byte 0 of b", "Volatile does not excuse a race in a buffer")
}
