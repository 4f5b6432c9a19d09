//go:build !race && (amd64 || arm64)

package engine_test

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const mib = 1 << 20

// An rlimit is a limit of the process's, and the row of its status that it applies to.
type rlimit struct {
	resource int
	row      string
	// room is how far above the present use a test sets it.
	room int
}

func (r rlimit) set(t *testing.T) {
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(r.row + `:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	limit := uint64(kib<<10 + r.room)
	require.NoError(t, syscall.Setrlimit(r.resource, &syscall.Rlimit{Cur: limit, Max: limit}))
}

// underEachLimit runs f in a child for each limit, which f sets.
func underEachLimit(t *testing.T, f func(t *testing.T, r rlimit)) {
	for name, r := range map[string]rlimit{
		"ulimit -v": {syscall.RLIMIT_AS, "VmSize", 1024 * mib},
		"ulimit -d": {syscall.RLIMIT_DATA, "VmData", 256 * mib},
	} {
		t.Run(name, func(t *testing.T) {
			if isChild() {
				f(t, r)
			} else {
				// The room must hold the threads' own memory, on a machine of any size.
				runChild(t, "GOMAXPROCS=2")
			}
		})
	}
}

func openCPU(t *testing.T) (*engine.Engine, devices.Device) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, eng.Close()) })
	return eng, eng.Devices()[0]
}

// fill allocates from several goroutines until each is refused.
func fill(t *testing.T, dev devices.Device, size int) (buffers []memory.Buffer[byte]) {
	var mu sync.Mutex // guards buffers
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for {
				b, err := memory.Alloc[byte](dev, size)
				if err != nil {
					assert.ErrorIs(t, err, devices.ErrOutOfMemory)
					return
				}
				mu.Lock()
				buffers = append(buffers, b)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	return buffers
}

func TestEveryKindOfMemoryIsRefusedOverAResourceLimit(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r rlimit) {
		// The device learns of a limit that is set after it was opened.
		_, dev := openCPU(t)
		r.set(t)
		for _, alloc := range []func(devices.Device, int) (memory.Buffer[byte], error){
			memory.Alloc[byte], memory.AllocPinned[byte], memory.AllocShared[byte],
		} {
			_, err := alloc(dev, r.room)
			assert.ErrorIs(t, err, devices.ErrOutOfMemory)
			assert.ErrorContains(t, err, "ulimit")
			_, err = alloc(dev, r.room/16)
			assert.NoError(t, err)
		}
	})
}

func TestTheCPUReportsNoMoreThanAResourceLimitLeaves(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r rlimit) {
		r.set(t)
		_, dev := openCPU(t)
		assert.Less(t, dev.Info().Memory, int64(r.room))
		assert.Greater(t, dev.Info().Memory, int64(r.room/4))
		u, err := memory.UsageOf(dev)
		require.NoError(t, err)
		assert.Positive(t, u.Free)
		assert.LessOrEqual(t, u.Free, u.Total)
	})
}

func TestTheProcessGoesOnWhenBuffersHaveFilledAResourceLimit(t *testing.T) {
	underEachLimit(t, func(t *testing.T, r rlimit) {
		eng, dev := openCPU(t)
		r.set(t)
		s, err := eng.NewStream()
		require.NoError(t, err)
		for _, size := range []int{r.room / 8, mib, r.room / 8, 100 << 10, 16 << 10, mib} {
			buffers := fill(t, dev, size)
			require.Greater(t, len(buffers)*size, r.room/4, "in buffers of %d", size)
			t.Logf("%d MiB in buffers of %d", len(buffers)*size/mib, size)
			last := buffers[len(buffers)-1]
			require.NoError(t, queue.Fill(s, last, 7))
			end, err := last.View(size-2, size)
			require.NoError(t, err)
			got := make([]byte, 2)
			require.NoError(t, queue.Download(s, got, end))
			require.NoError(t, s.Sync(t.Context()))
			assert.Equal(t, []byte{7, 7}, got)
			// The rest of the program can still have some memory, again and again.
			for range 4 {
				runtime.KeepAlive(make([]byte, 4*mib))
				runtime.GC()
			}
			for _, b := range buffers {
				require.NoError(t, b.Close())
			}
		}
	})
}
