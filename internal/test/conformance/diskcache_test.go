package conformance_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/diskcache"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// cacheLog is a recorder that also counts the builds that the disk cache served.
type cacheLog struct {
	recorder
	hits atomic.Int64
}

func (l *cacheLog) WithAttrs([]slog.Attr) slog.Handler { return l }

func (l *cacheLog) Handle(ctx context.Context, record slog.Record) error {
	if record.Message == "build cache hit" {
		l.hits.Add(1)
	}
	return l.recorder.Handle(ctx, record)
}

func needDiskCache(t *testing.T) {
	t.Helper()
	need(t, onLevelZero(), "Level Zero: CUDA's driver has its own cache")
	checkLeaks(t)
}

// startAndRun opens an engine, runs a kernel that has one buffer, and closes the engine.
func startAndRun[T comparable](t *testing.T, opts engine.Options, src kernels.Source, name string, want ...T) *cacheLog {
	t.Helper()
	log := &cacheLog{recorder: recorder{trace: true}}
	opts.Logger = slog.New(log)
	eng := must(engine.Open(opts))(t)
	defer func() { assert.NoError(t, eng.Close()) }()
	s, got := must(eng.NewStream())(t), make([]T, len(want))
	b := must(memory.Alloc[T](s.Device(), len(want)))(t)
	require.NoError(t, queue.Upload(s, b, got))
	require.NoError(t, s.Launch(must(must(eng.LoadSource(src))(t).Kernel(name))(t), kernels.Over(1), b))
	require.NoError(t, queue.Download(s, got, b))
	require.NoError(t, s.Sync(t.Context()))
	same(t, want, got)
	return log
}

func startTuned(t *testing.T, opts engine.Options, n int32) *cacheLog {
	t.Helper()
	return startAndRun(t, opts, tunedSource(map[uint32]any{1: n}), "tuned", int64(n), 2, 1, 9)
}

func cacheEntries(t *testing.T, dir string) []string {
	t.Helper()
	return must(filepath.Glob(filepath.Join(dir, "*")))(t)
}

func TestASecondStartCompilesNothing(t *testing.T) {
	needDiskCache(t)
	if os.Getenv(childVariable) == "" {
		t.Setenv("HOIST_TEST_KEPT", t.TempDir())
		assert.Zero(t, startTuned(t, engine.Options{CacheDir: os.Getenv("HOIST_TEST_KEPT")}, 5).hits.Load())
		if !onTestDriver() {
			time.Sleep(1 << 32) // the UUID of Intel's driver changes that often
		}
	}
	if inChild(t) {
		log := startTuned(t, engine.Options{CacheDir: os.Getenv("HOIST_TEST_KEPT")}, 5)
		assert.EqualValues(t, 1, log.hits.Load())
		assert.Equal(t, 1, log.builds())
		assert.Zero(t, log.count("GetNativeBinary"))
	}
}

func TestCachedModulesKeepTheirGlobalsAndLinks(t *testing.T) {
	needDiskCache(t)
	opts := engine.Options{CacheDir: t.TempDir()}
	for hits := range 2 {
		r := open(t, engine.Options{CacheDir: opts.CacheDir, Logger: slog.New(&recorder{trace: true})})
		r.loadFeature("globals")
		expect(r, []int32{7}, globalOf[int32](r, "counter"))
		assert.Equal(t, hits == 0, r.log.count("GetNativeBinary") > 0)
		if !refusesLibraries() {
			log := startAndRun(t, opts, kernels.Source{Images: features.Portable("caller", "library")}, "apply", int32(100))
			assert.EqualValues(t, hits, log.hits.Load())
		}
	}
}

func TestTheCacheKeyCoversAllThatDecidesABuild(t *testing.T) {
	needDiskCache(t)
	dir := t.TempDir()
	starts := []func() *cacheLog{
		func() *cacheLog { return startTuned(t, engine.Options{CacheDir: dir}, 5) },
		func() *cacheLog { return startTuned(t, engine.Options{CacheDir: dir}, 6) },
		func() *cacheLog {
			return startTuned(t, engine.Options{CacheDir: dir, BuildOptions: "-ze-opt-disable"}, 5)
		},
		func() *cacheLog {
			return startAndRun(t, engine.Options{CacheDir: dir}, kernels.Source{Images: features.Portable("form")}, "form", uint32(1))
		},
	}
	for hits := range 2 {
		for i, start := range starts {
			assert.EqualValues(t, hits, start().hits.Load(), "start %d", i)
		}
		assert.Len(t, cacheEntries(t, dir), len(starts))
	}
}

func TestOnlyDevicesOfOneKindShareACacheEntry(t *testing.T) {
	needTestDriver(t)
	for chips, hits := range map[string]int{"discrete,integrated": 0, "discrete,discrete": 1} {
		t.Run(chips, func(t *testing.T) {
			if !inChild(t, "ZETEST_DEVICES="+chips) {
				return
			}
			dir := t.TempDir()
			assert.Zero(t, startTuned(t, engine.Options{CacheDir: dir, Devices: "levelzero:0"}, 5).hits.Load())
			assert.EqualValues(t, hits, startTuned(t, engine.Options{CacheDir: dir, Devices: "levelzero:1"}, 5).hits.Load())
			assert.Len(t, cacheEntries(t, dir), 2-hits)
		})
	}
}

func TestAnotherDriverVersionMissesTheCache(t *testing.T) {
	needTestDriver(t)
	if os.Getenv(childVariable) == "" {
		t.Setenv("HOIST_TEST_KEPT", t.TempDir())
		startTuned(t, engine.Options{CacheDir: os.Getenv("HOIST_TEST_KEPT")}, 5)
	}
	if inChild(t, "ZETEST_API=1.2") {
		assert.Zero(t, startTuned(t, engine.Options{CacheDir: os.Getenv("HOIST_TEST_KEPT")}, 5).hits.Load())
		assert.Len(t, cacheEntries(t, os.Getenv("HOIST_TEST_KEPT")), 2)
	}
}

func TestADamagedOrRefusedCacheEntryIsRebuilt(t *testing.T) {
	needDiskCache(t)
	opts := engine.Options{CacheDir: t.TempDir()}
	startTuned(t, opts, 5)
	path := cacheEntries(t, opts.CacheDir)[0]
	var key []byte
	must(fmt.Sscanf(filepath.Base(path), "%x", &key))(t)
	for builds, spoil := range map[int]func() error{
		1: func() error { return os.Truncate(path, 100) },
		2: func() error { // intact, so the driver sees it
			return diskcache.Cache{Dir: opts.CacheDir, Limit: 1 << 20}.Put(diskcache.Key(key), [][]byte{make([]byte, 4096)})
		},
	} {
		require.NoError(t, spoil())
		log := startTuned(t, opts, 5)
		assert.Zero(t, log.hits.Load())
		assert.Equal(t, builds, log.builds())
		assert.Empty(t, log.text())
		assert.EqualValues(t, 1, startTuned(t, opts, 5).hits.Load())
	}
}

func TestTheCacheCanBeOffBoundedOrUnwritable(t *testing.T) {
	needDiskCache(t)
	dir := t.TempDir()
	assert.Zero(t, startTuned(t, engine.Options{CacheDir: dir, CacheLimit: engine.Off}, 1).count("GetNativeBinary"))
	assert.Empty(t, cacheEntries(t, dir))
	startTuned(t, engine.Options{CacheDir: dir}, 1)
	first := cacheEntries(t, dir)[0]
	assert.Zero(t, startTuned(t, engine.Options{CacheDir: dir, CacheLimit: engine.Off}, 1).hits.Load())

	log := startTuned(t, engine.Options{CacheDir: filepath.Join(first, "below-a-file")}, 1)
	assert.Contains(t, log.text(), "cannot cache a build")

	bounded := engine.Options{CacheDir: dir, CacheLimit: must(os.Stat(first))(t).Size() * 5 / 2}
	startTuned(t, bounded, 2)
	startTuned(t, bounded, 3)
	assert.Len(t, cacheEntries(t, dir), 2)
	assert.NoFileExists(t, first)
}

func TestProcessesShareACache(t *testing.T) {
	needDiskCache(t)
	parent := os.Getenv(childVariable) == ""
	if parent {
		t.Setenv("HOIST_TEST_KEPT", t.TempDir())
	}
	opts := engine.Options{CacheDir: os.Getenv("HOIST_TEST_KEPT")}
	t.Run("together", func(t *testing.T) {
		for i := range 3 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				if t.Parallel(); inChild(t) {
					for n := range int32(2) {
						assert.Empty(t, startTuned(t, opts, n).text())
					}
				}
			})
		}
	})
	if parent {
		assert.Len(t, cacheEntries(t, opts.CacheDir), 2)
		assert.EqualValues(t, 1, startTuned(t, opts, 1).hits.Load())
	}
}
