package levelzero_test

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices/levelzero"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
)

const bufferSize = 4096

// openFirst returns the first device, on which even a small copy goes to the copy engine.
func openFirst(t *testing.T) driver.Device {
	found, err := driver.Backends[levelzero.Name](driver.Config{CopyEngineMin: 0})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, found[0].Close()) })
	return found[0]
}

func openTestDriver(t *testing.T) driver.Device {
	if !zetest.Present() {
		t.Skip("needs scripts/with-driver exec or exec-old")
	}
	t.Cleanup(func() {
		assert.Zero(t, zetest.Violations(), zetest.LastViolation())
		assert.Zero(t, zetest.Live(""))
	})
	return openFirst(t)
}

func alloc(t *testing.T, d driver.Device, kind driver.MemoryKind) driver.Ptr {
	p, err := d.Alloc(kind, bufferSize)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Free(kind, p, bufferSize)) })
	return p
}

// addOne returns a launch that adds one to the first word at p.
func addOne(t *testing.T, d driver.Device, p driver.Ptr) driver.Launch {
	data, err := os.ReadFile("../../internal/test/testdriver/selftest/kernels.spv")
	require.NoError(t, err)
	file, err := images.Parse(data)
	require.NoError(t, err)
	module, err := d.Build(&driver.Build{Images: file.Images})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, module.Close()) })
	kernel, err := module.Kernel(0, "add", []driver.Slot{
		{Kind: driver.PointerSlot, Offset: 0, Size: 8},
		{Kind: driver.PointerSlot, Offset: 8, Size: 8},
		{Kind: driver.ValueSlot, Offset: 16, Size: 4},
	})
	require.NoError(t, err)
	args := make([]byte, 24)
	binary.LittleEndian.PutUint64(args, uint64(p.Addr))
	binary.LittleEndian.PutUint32(args[16:], 1)
	return driver.Launch{
		Kernel: kernel, Groups: [3]uint32{1, 1, 1}, Size: [3]uint32{1, 1, 1},
		Args: args, Spans: []driver.Span{{Ptr: p, Size: bufferSize}, {}},
	}
}

func waitUntilIdle(t *testing.T, s driver.Stream) {
	require.Eventually(t, func() bool {
		idle, err := s.Idle()
		return assert.NoError(t, err) && idle
	}, time.Minute, time.Millisecond)
}

// lists counts the live immediate lists and queues.
type lists struct{ normal, high int }

func liveLists() lists {
	return lists{zetest.LiveWithPriority(zetest.NormalPriority), zetest.LiveWithPriority(zetest.HighPriority)}
}

func TestEveryListOfAStreamHasItsPriority(t *testing.T) {
	for name, high := range map[string]bool{"normal": false, "high": true} {
		t.Run(name, func(t *testing.T) {
			only := func(n int) lists {
				if high {
					return lists{high: n}
				}
				return lists{normal: n}
			}
			d := openTestDriver(t)
			host := alloc(t, d, driver.PinnedMemory)
			data := alloc(t, d, driver.DeviceMemory)
			launch := addOne(t, d, data)
			s, err := d.NewStream(driver.StreamOptions{HighPriority: high})
			require.NoError(t, err)
			assert.Equal(t, only(1), liveLists())

			clear(host.Bytes(bufferSize))
			require.NoError(t, s.Copy(data, host, bufferSize))
			assert.Equal(t, only(2), liveLists(), "with the copy engine's list")

			cooperative := launch
			cooperative.Cooperative = true
			require.NoError(t, s.Launch(&cooperative))
			assert.Equal(t, only(3), liveLists(), "with the list for cooperative launches")
			launches := 1

			if d.Traits().Graphs.Native {
				graph, err := s.(driver.Grapher).NewGraph([]driver.Step{{Launch: launch}})
				require.NoError(t, err)
				require.NoError(t, graph.Launch())
				launches++
				assert.Equal(t, only(3), liveLists(), "a graph runs on the stream's own list")
				waitUntilIdle(t, s)
				require.NoError(t, graph.Close())
			}

			require.NoError(t, s.Copy(host, data, bufferSize))
			require.NoError(t, s.Close())
			assert.EqualValues(t, launches, binary.LittleEndian.Uint32(host.Bytes(4)))
			assert.Zero(t, liveLists())
		})
	}
}

func TestAStreamHasItsOwnListWhateverQueueItAsksFor(t *testing.T) {
	d := openTestDriver(t)
	require.Zero(t, d.Traits().Queues)
	first, err := d.NewStream(driver.StreamOptions{HighPriority: true})
	require.NoError(t, err)
	defer first.Close()
	second, err := d.NewStream(driver.StreamOptions{HighPriority: true, SameQueueAs: first})
	require.NoError(t, err)
	defer second.Close()
	assert.Equal(t, lists{high: 2}, liveLists())
}

func TestIntelsDriverAcceptsHighPriorityOnEnginesThatLackIt(t *testing.T) {
	setup := os.Getenv("HOIST_TEST_DRIVER")
	if !strings.HasPrefix(setup, "intel-") || setup == "intel-none" {
		t.Skip("needs scripts/with-driver intel-tgllp, intel-dg1, intel-a770 or intel-pvc")
	}
	d := openFirst(t)
	host := alloc(t, d, driver.PinnedMemory)
	data := alloc(t, d, driver.DeviceMemory)
	s, err := d.NewStream(driver.StreamOptions{HighPriority: true})
	require.NoError(t, err)
	assert.NoError(t, s.Fill(data, []byte{1}, bufferSize))
	assert.NoError(t, s.Copy(host, data, bufferSize))
	assert.NoError(t, s.Close())
}
