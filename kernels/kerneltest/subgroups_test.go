package kerneltest_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/kernels"
)

func TestAShuffleReadsTheLanesOfItsOwnSubgroup(t *testing.T) {
	r := start(t)
	// Each item takes the value of the next lane, and the last that of the first.
	rotate := r.assembled(assembly{body: `
		%lane = OpLoad %u32 %laneID
		%lanes = OpLoad %u32 %subgroupSize
		%next = OpIAdd %u32 %lane %one
		%from = OpUMod %u32 %next %lanes
		%x = OpLoad %u32 %ai
		%unused = OpSubgroupShuffleINTEL %u32 %x %zero
		%y = OpSubgroupShuffleINTEL %u32 %x %from
		OpStore %ai %y
		%subgroup = OpLoad %u32 %subgroupID
		OpStore %bi %subgroup`})
	const size, n = 70, 140
	a, b := upload(r, ramp[uint32](n)...), fresh[uint32](r, n)
	r.ok(rotate(kernels.Groups(2).Group(size), a, b))
	var values, subgroups []uint32
	for i := range uint32(n) {
		rank := i % size
		lane, lanes := rank%32, min(32, size-rank/32*32)
		values = append(values, i-lane+(lane+1)%lanes)
		subgroups = append(subgroups, rank/32)
	}
	assert.Equal(t, values, download(r, a))
	assert.Equal(t, subgroups, download(r, b))
}

func TestAShuffleWaitsForAnItemThatHasGivenWay(t *testing.T) {
	r := start(t)
	// An item gives way once it has drawn from a counter. Only the first draws.
	draw := r.assembled(assembly{body: `
		%leads = OpIEqual %bool %i %first
		OpBranchConditional %leads %draw %join
		%draw = OpLabel
		%drawn = OpAtomicIAdd %u32 %a %device %relaxed %one
		OpBranch %join
		%join = OpLabel
		%x = OpPhi %u32 %drawn %draw %zero %entry
		%y = OpSubgroupShuffleINTEL %u32 %x %zero
		OpStore %bi %y`})
	b := fresh[uint32](r, 3)
	r.ok(draw(kernels.Groups(1).Group(3), upload[uint32](r, 7), b))
	assert.Equal(t, []uint32{7, 7, 7}, download(r, b))
}

func TestAShuffleHidesNoRace(t *testing.T) {
	r := start(t)
	launch := r.assembled(assembly{body: `
		OpStore %ai %one
		%y = OpSubgroupShuffleINTEL %u32 %zero %zero
		%x = OpLoad %u32 %a`})
	r.finds(launch(kernels.Groups(1).Group(2), zeros[uint32](r, 2), nil), "kernel k: race within a group on byte 0 of a",
		"  written by item 0 (item 0 of group 0)", "  read by item 1 (item 1 of group 0)")
}

func TestAShuffleOfAMissingLaneIsFound(t *testing.T) {
	r := start(t)
	launch := r.assembled(assembly{body: `
		%from = OpLoad %u32 %a
		%y = OpSubgroupShuffleINTEL %u32 %zero %from`})
	r.finds(launch(kernels.Groups(1).Group(35), upload[uint32](r, 3), nil),
		"kernel k: item 32 (item 32 of group 0) reads lane 3 of a sub-group of 3 items")
	r.finds(launch(kernels.Groups(1).Group(64), upload[uint32](r, 32), nil),
		"kernel k: item 0 (item 0 of group 0) reads lane 32 of a sub-group of 32 items")
}

func TestAShuffleNeedsAllOfItsSubgroupAndNoOther(t *testing.T) {
	for _, others := range []string{"", "%z = OpSubgroupShuffleINTEL %u32 %zero %zero"} {
		r := start(t)
		// The items below a[0] take one branch.
		launch := r.assembled(assembly{declarations: "%group = OpConstant %u32 2", body: `
			%limit = OpLoad %u32 %a
			%rank = OpUConvert %u32 %i
			%below = OpULessThan %bool %rank %limit
			OpBranchConditional %below %some %others
			%some = OpLabel
			%y = OpSubgroupShuffleINTEL %u32 %zero %zero
			OpBranch %join
			%others = OpLabel
			` + others + `
			OpBranch %join
			%join = OpLabel
			OpControlBarrier %group %group %sequential`})
		r.ok(launch(kernels.Groups(1).Group(64), upload[uint32](r, 32), nil))
		r.ok(r.sync())
		r.finds(launch(kernels.Groups(1).Group(64), upload[uint32](r, 40), nil),
			"kernel k: item 32 (item 32 of group 0) comes to a shuffle without item 40 (item 40 of group 0), which is in its sub-group")
	}
}

// BenchmarkTenShuffles times a launch of a million items, which make two sums over their sub-groups.
func BenchmarkTenShuffles(b *testing.B) {
	const n = 1 << 20
	a := assembly{body: "%lane = OpLoad %u32 %laneID\n%x0 = OpLoad %u32 %ai\n"}
	for step := range 10 {
		a.declarations += fmt.Sprintf("%%mask%d = OpConstant %%u32 %d\n", step, 1<<(step%5))
		a.body += fmt.Sprintf(`
			%%from%[1]d = OpBitwiseXor %%u32 %%lane %%mask%[1]d
			%%y%[1]d = OpSubgroupShuffleINTEL %%u32 %%x%[1]d %%from%[1]d
			%%x%[2]d = OpIAdd %%u32 %%x%[1]d %%y%[1]d`, step, step+1)
	}
	a.body += "\nOpStore %ai %x10"
	r := start(b)
	launch, x := r.assembled(a), zeros[uint32](r, n)
	for b.Loop() {
		r.ok(cmp.Or(launch(kernels.Over(n), x, nil), r.sync()))
	}
}
