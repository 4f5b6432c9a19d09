package host

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

const (
	mib      = 1 << 20
	physical = 1 << 40

	mountV2 = "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	mountV1 = "31 20 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n" +
		"32 20 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
	noLimitV1 = "9223372036854771712"
)

// tree holds the text of each file of a made-up system.
type tree map[string]any

func (files tree) limits() *limits {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: fmt.Appendln(nil, text)}
	}
	return newLimits(root, physical)
}

func TestTheTightestCgroupSetsTheCapacity(t *testing.T) {
	const want = 300 * mib
	for name, files := range map[string]tree{
		"v2, its own": {
			"proc/self/cgroup": "0::/a/b", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/a/b/memory.max": want, "sys/fs/cgroup/a/memory.max": 2 * want, "sys/fs/cgroup/a/c/memory.max": 1,
		},
		"v2, an ancestor's": {
			"proc/self/cgroup": "0::/a/b:c/d", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/a/b:c/d/memory.max": "max", "sys/fs/cgroup/a/b:c/memory.max": want,
		},
		"v2, throttled": {
			"proc/self/cgroup": "0::/a", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/a/memory.max": "max", "sys/fs/cgroup/a/memory.high": want,
		},
		"v2, in a namespace": {
			"proc/self/cgroup": "0::/", "proc/self/mountinfo": mountV2, "sys/fs/cgroup/memory.max": want,
		},
		"v2, moved out of its namespace": {
			"proc/self/cgroup": "0::/../b", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/memory.max": want, "sys/fs/cgroup/b/memory.max": 1,
		},
		"v2, mounted elsewhere": {
			"proc/self/cgroup": "0::/a", "proc/self/mountinfo": `30 20 0:26 / /my\040groups rw - cgroup2 none rw`,
			"my groups/a/memory.max": want,
		},
		"v2, mounted in part and whole": {
			"proc/self/cgroup": "0::/a/b", "proc/self/mountinfo": "29 20 0:26 /a/b /part rw - cgroup2 none rw\n" + mountV2,
			"sys/fs/cgroup/a/memory.max": want,
		},
		"v1, its own": {
			"proc/self/cgroup": "5:cpu:/other\n4:memory:/slurm/job\n0::/", "proc/self/mountinfo": mountV1,
			"sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes": want, "sys/fs/cgroup/memory/memory.limit_in_bytes": noLimitV1,
			"sys/fs/cgroup/memory/other/memory.limit_in_bytes": 1,
		},
		"v1, an ancestor's": {
			"proc/self/cgroup": "4:cpu,memory:/slurm/job/step", "proc/self/mountinfo": mountV1,
			"sys/fs/cgroup/memory/slurm/job/step/memory.limit_in_bytes": noLimitV1,
			"sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes":      want,
		},
		"v1, under an ancestor that counts only itself": {
			"proc/self/cgroup": "4:memory:/a/b", "proc/self/mountinfo": mountV1,
			"sys/fs/cgroup/memory/a/b/memory.limit_in_bytes": want, "sys/fs/cgroup/memory/a/b/memory.use_hierarchy": 0,
			"sys/fs/cgroup/memory/a/memory.limit_in_bytes": 1, "sys/fs/cgroup/memory/a/memory.use_hierarchy": 0,
		},
		"v1, in a container": {
			"proc/self/cgroup":    "4:memory:/docker/abc/inner",
			"proc/self/mountinfo": "32 20 0:28 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory",
			"sys/fs/cgroup/memory/inner/memory.limit_in_bytes": want,
		},
		"v1, a hidden ancestor's": {
			"proc/self/cgroup": "4:memory:/", "proc/self/mountinfo": mountV1,
			"sys/fs/cgroup/memory/memory.limit_in_bytes": noLimitV1,
			"sys/fs/cgroup/memory/memory.stat":           fmt.Sprint("cache 0\nhierarchical_memory_limit ", want),
		},
		"no table of mounts": {"proc/self/cgroup": "0::/a", "sys/fs/cgroup/a/memory.max": want},
		"no /proc":           {"sys/fs/cgroup/memory/memory.limit_in_bytes": want},
	} {
		t.Run(name, func(t *testing.T) { assert.EqualValues(t, want, files.limits().capacity()) })
	}
}

func TestWhatIsNoLimitIsNotWatched(t *testing.T) {
	for name, files := range map[string]tree{
		"nothing":            {},
		"max":                {"sys/fs/cgroup/memory.max": "max"},
		"over the machine's": {"sys/fs/cgroup/memory/memory.limit_in_bytes": noLimitV1},
		"nonsense":           {"proc/self/cgroup": "x\n::", "proc/self/mountinfo": " - \ny", "sys/fs/cgroup/memory.max": "-1"},
	} {
		t.Run(name, func(t *testing.T) { assert.Empty(t, files.limits().cgroups) })
	}
}

// take returns a buffer's error, and frees it when the test ends.
func take(t *testing.T, l *limits, size int) error {
	p, err := l.alloc(size, l.capacity())
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, l.free(p, size)) })
	}
	return err
}

func TestOtherProcessesTakeRoomAndCachesDoNot(t *testing.T) {
	for folder, files := range map[string]tree{
		"/sys/fs/cgroup/a": {
			"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/b/memory.max": 900 * mib,
			"sys/fs/cgroup/a/memory.max": 1000 * mib, "sys/fs/cgroup/a/memory.current": 990 * mib,
			"sys/fs/cgroup/a/memory.stat": fmt.Sprintf("active_file %d\ninactive_file %[1]d", 150*mib),
		},
		"/sys/fs/cgroup/memory/a": {
			"proc/self/cgroup": "4:memory:/a/b", "sys/fs/cgroup/memory/a/b/memory.limit_in_bytes": 900 * mib,
			"sys/fs/cgroup/memory/a/memory.limit_in_bytes": 1000 * mib, "sys/fs/cgroup/memory/a/memory.usage_in_bytes": 990 * mib,
			"sys/fs/cgroup/memory/a/memory.stat": fmt.Sprintf("total_active_file %d\ntotal_inactive_file %[1]d", 150*mib),
		},
	} {
		t.Run(folder, func(t *testing.T) {
			l := files.limits()
			err := take(t, l, 320*mib)
			assert.ErrorIs(t, err, devices.ErrOutOfMemory)
			assert.ErrorContains(t, err, fmt.Sprintf("the cgroup %s is %d bytes", folder, 1000*mib))
			assert.Zero(t, allocated.Load())
			assert.NoError(t, take(t, l, 200*mib))
		})
	}
}

// halfFull is a cgroup with room for one buffer of halfFullFits, and a capacity for more than two.
var halfFull = tree{"sys/fs/cgroup/memory.max": 1000 * mib, "sys/fs/cgroup/memory.current": 800 * mib}

const halfFullFits = 100 * mib

func TestBuffersTakeRoomBeforeTheyAreTouched(t *testing.T) {
	l := halfFull.limits()
	var granted atomic.Int64
	var wg sync.WaitGroup
	buffers := make([]driver.Ptr, 8)
	for i := range buffers {
		wg.Go(func() {
			var err error
			if buffers[i], err = l.alloc(halfFullFits, physical); err == nil {
				granted.Add(1)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, granted.Load())
	for _, p := range buffers {
		if p.Host != nil {
			assert.NoError(t, l.free(p, halfFullFits))
		}
	}
}

func TestAFreedBufferIsReturnedBeforeARequestIsRefused(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	l := halfFull.limits()
	for range 3 {
		p, err := l.alloc(halfFullFits, physical)
		require.NoError(t, err)
		require.NoError(t, l.free(p, halfFullFits))
		assert.Less(t, readHeap().retained, int64(2*halfFullFits))
		runtime.KeepAlive(p)
	}
}

func TestAFullCgroupStillAllowsAFewSmallBuffers(t *testing.T) {
	l := tree{"sys/fs/cgroup/memory.max": 100 * mib, "sys/fs/cgroup/memory.current": 100 * mib}.limits()
	assert.NoError(t, take(t, l, allowance/2))
	assert.ErrorIs(t, take(t, l, allowance/2), devices.ErrOutOfMemory)
}

func TestACgroupThatTellsOnlyItsLimitHoldsAtLeastThisProcess(t *testing.T) {
	l := tree{"sys/fs/cgroup/memory.max": 1000 * mib, "proc/self/status": fmt.Sprintf("RssAnon: %d kB", 900<<10)}.limits()
	assert.ErrorIs(t, take(t, l, 100*mib), devices.ErrOutOfMemory)
	assert.NoError(t, take(t, l, 10*mib))
}
