package conformance_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func strideTwin(g kernels.Group, shape, data []uint32, n int32) {
	if g.ID() == 0 {
		_, height, _ := g.Size3()
		shape[0], shape[1], shape[2] = uint32(g.Count()), uint32(g.Size()), uint32(height)
	}
	for it := range g.Items() {
		for i := it.Global(); i < int(n); i += g.Count() * g.Size() {
			data[i]++
		}
	}
}

func startLaunches(t *testing.T, opts engine.Options) *rig {
	t.Helper()
	r := startWith(t, opts)
	r.prog = must(r.eng.LoadSource(kernels.Source{Images: features.Portable("launches"), Funcs: map[string]any{"stride": strideTwin}}))(t)
	return r
}

// strideOver returns the teams and threads that a grid got, having checked that they covered the work.
func strideOver(r *rig, grid kernels.Grid) [2]int {
	r.Helper()
	const n = 3001
	shape, data := alloc[uint32](r, 3), upload(r, make([]uint32, n))
	r.launch("stride", grid, shape, data, int32(n))
	expect(r, slices.Repeat([]uint32{1}, n), data)
	got := download(r, shape)
	return [2]int{int(got[0]), int(got[1])}
}

func TestTeamsAreChosenAsThePluginChoosesThem(t *testing.T) {
	needExecution(t)
	r := startLaunches(t, engine.Options{})
	limits := must(r.kernel("stride").Limits(r.dev))(t)
	subgroups := func(items int) int { return (items + limits.SubgroupSize - 1) / limits.SubgroupSize }
	filling := func(items int) int {
		return 4 * target.ComputeUnits * ((target.ThreadsPerUnit + subgroups(items) - 1) / subgroups(items))
	}
	free := strideOver(r, kernels.Teams(0))
	assert.LessOrEqual(t, free[1], limits.MaxGroupItems)
	assert.Equal(t, filling(free[1]), free[0])
	given := strideOver(r, kernels.Teams(5))
	assert.Equal(t, 5, given[0])
	if !onCPU() { // whose items are a loop, and not threads
		assert.Equal(t, 2*limits.SubgroupSize, given[1])
		assert.Zero(t, target.ThreadsPerUnit%subgroups(free[1]), "no thread of a unit is left over")
	}
	assert.Equal(t, [2]int{filling(40), 40}, strideOver(r, kernels.Teams(0).ThreadLimit(40)))
	assert.Equal(t, [2]int{filling(24), 24}, strideOver(r, kernels.Teams(0).Group(24)))
	assert.Equal(t, [2]int{5, 40}, strideOver(r, kernels.Teams(5).ThreadLimit(40)))
	assert.Equal(t, [2]int{3, free[1]}, strideOver(r, kernels.Teams(0).TeamLimit(3)))
	assert.Equal(t, [2]int{2, min(limits.MaxGroupItems, target.MaxGroupSize[0])}, strideOver(r, kernels.Teams(2).ThreadLimit(1<<30)))
}

func TestLimitsComeFromTheEnvironmentTheEngineAndTheLaunch(t *testing.T) {
	needExecution(t)
	t.Setenv("OMP_TEAMS_THREAD_LIMIT", "12")
	t.Setenv("OMP_NUM_TEAMS", "3")
	r := startLaunches(t, engine.Options{})
	assert.Equal(t, [2]int{3, 12}, strideOver(r, kernels.Teams(0)))
	assert.Equal(t, [2]int{3, 12}, strideOver(r, kernels.Teams(9)))
	assert.Equal(t, [2]int{7, 20}, strideOver(r, kernels.Teams(9).TeamLimit(7).ThreadLimit(20)))
	assert.Equal(t, [2]int{512, 8}, strideOver(r, kernels.Over(4096).ThreadLimit(8).Group(8)), "no team limit leaves out items")
	assert.Equal(t, [2]int{9, 8}, strideOver(r, kernels.Groups(9)))
	assert.Equal(t, [2]int{9, 32}, strideOver(r, kernels.Groups(9).Group(32)), "a given group is not a chosen one")

	grid := kernels.Teams(9)
	before := strideOver(r, grid)
	r.ok(r.eng.SetThreadLimit(6))
	assert.Equal(t, [2]int{before[0], 6}, strideOver(r, grid))
	r.ok(r.eng.SetTeamLimit(2))
	assert.Equal(t, [2]int{2, 6}, strideOver(r, grid))
	assert.Equal(t, 4, must(r.kernel("stride").Limits(r.dev))(t).GroupItems)
	for _, none := range []int{0, engine.Off} {
		r.ok(r.eng.SetTeamLimit(none))
		assert.Equal(t, [2]int{9, 6}, strideOver(r, grid))
	}
	refused(t, r.eng.SetThreadLimit(-2), devices.ErrBadArgument, "negative")

	other := open(t, engine.Options{ThreadLimit: 10, TeamLimit: engine.Off})
	other.prog = must(other.eng.LoadSource(kernels.Source{Images: features.Portable("launches"), Funcs: map[string]any{"stride": strideTwin}}))(t)
	assert.Equal(t, [2]int{9, 10}, strideOver(other, grid))
}

func TestBadLimitsAreRefused(t *testing.T) {
	r := startLaunches(t, engine.Options{})
	for says, grid := range map[string]kernels.Grid{
		"limit is negative": kernels.Teams(0).TeamLimit(-1), "is negative": kernels.Teams(-1),
		"leave out items": kernels.Over(8).TeamLimit(1), "thread limit of 8": kernels.Over(8).Group(16).ThreadLimit(8),
	} {
		refused(t, r.s.Launch(r.kernel("stride"), grid, nil, nil, int32(0)), devices.ErrBadArgument, says)
	}
	r.stillWorks()
}

func TestARequiredGroupIsTheOnlyOne(t *testing.T) {
	needGPU(t)
	r := startLaunches(t, engine.Options{ThreadLimit: 16})
	limits, shape := must(r.kernel("fixed").Limits(r.dev))(t), alloc[uint32](r, 3)
	assert.Equal(t, [3]int{8, 4, 1}, limits.RequiredGroup)
	assert.Equal(t, 32, limits.GroupItems)
	for i, grid := range []kernels.Grid{kernels.Over(1), kernels.Over(9, 5), kernels.Groups(3), kernels.Teams(4), kernels.Over(40, 4).Group(8, 4)} {
		r.launch("fixed", grid, shape)
		expect(r, []uint32{uint32(i + 1), 8, 4}, shape)
	}
	refused(t, r.s.Launch(r.kernel("fixed"), kernels.Over(32).Group(32), shape), devices.ErrBadArgument, "requires [8 4 1]")
	assert.Positive(t, must(r.kernel("fixed").Occupancy(r.dev, 32, 0))(t))
}

func TestAKernelFollowsStoredAddresses(t *testing.T) {
	needGPU(t)
	r := startLaunches(t, engine.Options{})
	for _, k := range kinds {
		far := uploadTo(r, k, []uint32{1, 40})
		address := must(must(far.View(1, 2))(t).Address())(t)
		r.launch("follow", kernels.Over(1), upload(r, []uint64{address}), uint32(2))
		expect(r, []uint32{1, 42}, far)
	}
}

func TestAPackedStructTravelsAsBytes(t *testing.T) {
	needGPU(t)
	r := startLaunches(t, engine.Options{})
	out := alloc[uint32](r, 2)
	r.launch("unpack", kernels.Over(1), [5]byte(binary.LittleEndian.AppendUint32([]byte{9}, 0x01020304)), out)
	expect(r, []uint32{9, 0x01020304}, out)
}

func TestOccupancyFallsAsGroupsGrow(t *testing.T) {
	r := start(t)
	k := r.kernel("reduce")
	limits := must(k.Limits(r.dev))(t)
	small := must(k.Occupancy(r.dev, 32, 0))(t)
	for _, n := range []int{must(k.Occupancy(r.dev, limits.MaxGroupItems, 0))(t), must(k.Occupancy(r.dev, 32, limits.LocalMemory))(t)} {
		assert.Positive(t, n)
		assert.LessOrEqual(t, n, small)
	}
	for _, bad := range [][2]int{{0, 0}, {-1, 0}, {limits.MaxGroupItems + 1, 0}, {32, -1}, {32, limits.LocalMemory + 1}} {
		refused(t, errOf(k.Occupancy(r.dev, bad[0], bad[1])), devices.ErrBadArgument, "reduce")
	}
	r.ok(r.prog.Close())
	refused(t, errOf(k.Occupancy(r.dev, 32, 0)), devices.ErrClosed)
}

func TestCooperativeGroupsRunTogether(t *testing.T) {
	r := startLaunches(t, engine.Options{})
	if !target.Cooperative {
		refused(t, r.s.Launch(r.kernel("stride"), kernels.Groups(1).Cooperative(), nil, nil, int32(0)), devices.ErrUnsupported, "cooperative")
		return
	}
	most := must(r.kernel("stride").Occupancy(r.dev, 32, 0))(t)
	refused(t, r.s.Launch(r.kernel("stride"), kernels.Groups(most+1).Group(32).Cooperative(), nil, nil, int32(0)),
		devices.ErrBadArgument, fmt.Sprintf("the %d that run at once", most))
	if got := strideOver(r, kernels.Teams(0).ThreadLimit(32).Cooperative()); executes() {
		assert.LessOrEqual(t, got[0], most)
	}
	if !onCPU() {
		most = must(r.kernel("meet").Occupancy(r.dev, 32, 0))(t)
		flags := upload(r, make([]uint32, most))
		r.launch("meet", kernels.Groups(most).Group(32).Cooperative(), flags)
		expect(r, slices.Repeat([]uint32{2}, most), flags)
	}
}

// On Level Zero, cooperative launches have a command list of their own.
func TestCooperativeLaunchesKeepTheirPlaceInTheStream(t *testing.T) {
	need(t, target.Cooperative, "cooperative launches")
	r := start(t)
	want := random[uint32](r, 32)
	b := upload(r, want)
	for i := range uint32(scaled(200)) {
		grid := kernels.Groups(1).Group(len(want))
		if i%3 != 0 {
			grid = grid.Cooperative()
		}
		r.launch("mix_in", grid, b, i, int32(len(want)))
		want = mixed(want, i)
	}
	expect(r, want, b)
}

// A pipe makes C buffer its output, and Go's exit does not flush that.
func TestWhatAKernelPrintsIsOutAfterSync(t *testing.T) {
	needCompiler(t)
	needGPU(t)
	needExecution(t)
	if os.Getenv(childVariable) == t.Name() {
		r := start(t)
		r.loadFeature("print")
		r.launch("greet", kernels.Over(1), int32(41))
		r.sync()
		fmt.Println("after Sync")
		r.launch("greet", kernels.Over(1), int32(42))
		r.ok(must(r.s.Record())(t).Wait(r.ctx))
		fmt.Println("after Wait")
		if target.Cooperative {
			r.launch("greet", kernels.Groups(1).Group(1).Cooperative(), int32(43))
			r.sync()
			fmt.Println("after a cooperative launch")
		}
		return
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.timeout=3m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+t.Name())
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "the child process printed:\n%s", out)
	assert.Contains(t, string(out), "kernel says 41\nafter Sync\nkernel says 42\nafter Wait\n")
	if target.Cooperative {
		assert.Contains(t, string(out), "kernel says 43\nafter a cooperative launch\n")
	}
}

func TestPrefetchKeepsContentAndOrder(t *testing.T) {
	// Level Zero has something to move only if it may. It then keeps a fault handler for good.
	if onLevelZero() && !inChild(t, "HOIST_UNSAFE_SHARED_MIGRATION=1") {
		checkPrefetch(t, 0)
		return
	}
	checkPrefetch(t, 2)
}

func checkPrefetch(t *testing.T, calls int) {
	r := startTraced(t)
	data := random[uint32](r, 100_000)
	b := must(memory.AllocShared[uint32](r.dev, len(data)))(t)
	r.ok(b.Write(data))
	r.ok(queue.Prefetch(r.s, b))
	r.mix(r.s, b, 1)
	r.ok(queue.Prefetch(r.s, must(b.View(3, 5000))(t)))
	r.mix(r.s, b, 2)
	expect(r, mixed(data, 1, 2), b)
	if !onCPU() {
		assert.Equal(t, calls, r.log.count("Prefetch"))
	}
}
