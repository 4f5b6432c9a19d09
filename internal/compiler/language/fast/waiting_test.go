package fast

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
)

//go:embed waiting.go
var waitingSource string

// manyTiles returns more than the device runs at a time.
func manyTiles() int {
	if rig.Target == rig.Host || rig.Target.Info().Backend == rig.Checker || zetest.Present() {
		return 200
	}
	return 100000
}

func scanInOnePass(r *rig.Rig, failing int, values []uint32) rig.Guarded[uint32] {
	count := len(values) / tileItems
	x, tickets, tiles := rig.Upload(r, values), rig.Upload(r, rig.Zeros[uint32](1)), rig.Upload(r, rig.Zeros[tile](count))
	r.OK(prog.ScanInOnePass(r.Stream, kernels.Groups(count), failing, x.Buffer, tickets.Buffer, tiles.Buffer))
	return x
}

func TestAScanThatLooksBackGivesTheRunningSums(t *testing.T) {
	r := rig.Start(t)
	values := draw(manyTiles()*tileItems, (*rand.Rand).Uint32)
	want := slices.Clone(values)
	for i := 1; i < len(want); i++ {
		want[i] += want[i-1]
	}
	for range 2 {
		equalElements(t, want, scanInOnePass(r, -1, values).Contents(r))
	}
}

func TestWaitingGroupsEndWhenTheAwaitedOneFails(t *testing.T) {
	r := rig.Start(t)
	// A group waits for some time before it looks for a failure, so this test has few tiles where they run in turn.
	count := manyTiles() / 20
	ones := slices.Repeat([]uint32{1}, count*tileItems)
	for _, failing := range []int{0, count / 2, count - 2} {
		x := scanInOnePass(r, failing, ones)
		failure := rig.FailedAt(t, r.Sync(), "waiting.go", waitingSource, "overrun")
		assert.Contains(t, fmt.Sprint(failure.Value), "index out of range")
		// No later group may go on as if its wait had ended.
		from := failing * tileItems
		equalElements(t, ones[from:], x.Contents(r)[from:])
	}
	// The failures leave nothing behind that would end the waits of the next launch.
	assert.EqualValues(t, len(ones), scanInOnePass(r, -1, ones).Contents(r)[len(ones)-1])
}

func TestAReleasePublishesWhatAllTheItemsWrote(t *testing.T) {
	r := rig.Start(t)
	box := rig.Upload(r, rig.Zeros[mailbox](1))
	r.OK(prog.HandOver(r.Stream, kernels.Groups(2), true, true, box.Buffer))
	for i, got := range box.Contents(r)[0].Received {
		assert.EqualValues(t, tileItems-i, got)
	}
}

func TestKerneltestFindsARaceWhereOnlyAtomicAddGuardsTheData(t *testing.T) {
	rig.Need(t, rig.Target.Info().Backend == rig.Checker, "the checking device")
	r := rig.Start(t)
	for _, c := range []struct{ release, acquire bool }{{false, true}, {true, false}, {false, false}} {
		box := rig.Upload(r, rig.Zeros[mailbox](1))
		r.OK(prog.HandOver(r.Stream, kernels.Groups(2), c.release, c.acquire, box.Buffer))
		assert.ErrorContains(t, r.Sync(), "race between groups", "%+v", c)
	}
}
