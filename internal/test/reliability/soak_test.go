package reliability

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/memory"
)

var duration = flag.Duration("soak", 3*time.Second, "how long the soak runs, at least")

// periods is the number of parts of a soak, each of which has at least one round.
const periods = 10

// warmRounds is about how many it takes for caches to fill. A shorter soak finds only gross leaks.
const warmRounds = 200

const residentGauge = "resident memory, MiB"

// gauge is something that must level off.
type gauge struct {
	name string
	// slack is how far it may rise for reasons that are bounded, such as a cache's high-water mark.
	slack float64
	read  func() float64
}

// The soak runs the model test's programs one after another on one engine, so
// every result is checked too. A stream, a program and a job queue last throughout.
func TestMixedWorkLevelsOff(t *testing.T) {
	needExecution(t)
	defer takeCensus().verify(t)
	var total totals
	opts, calls := engine.Options{Logger: quiet, StagingChunk: 4 * chunk, CopyEngineMin: 4 * chunk}, newCallCounter()
	if !onTestDriver() {
		opts.Logger = slog.New(calls)
	}
	w := newWorld(t, opts, &total)
	defer w.eng.Close()
	gauges := w.gauges(t, calls)

	// A period's figure is its lowest, which a leak raises and work that is still ending does not.
	figures := make([][periods]float64, len(gauges))
	rounds, begun := uint64(0), time.Now()
	for period := range periods {
		for first := true; first || time.Since(begun) < *duration*time.Duration(period+1)/periods; first = false {
			stop := watchdog(fmt.Sprint("the soak's round with seed ", *seed+rounds))
			right := w.play(t, *seed+rounds)
			stop()
			require.True(t, right)
			rounds++
			for _, dev := range w.eng.Devices() {
				require.NoError(t, memory.Trim(dev))
			}
			runtime.GC()
			for i, g := range gauges {
				if now := g.read(); first || now < figures[i][period] {
					figures[i][period] = now
				}
			}
		}
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	for i, g := range gauges {
		fmt.Fprintf(table, "%s\t", g.name)
		for _, figure := range figures[i] {
			fmt.Fprintf(table, "%.4g\t", figure)
		}
		fmt.Fprintln(table)
		slack := g.slack
		if rounds < warmRounds {
			slack *= 4
		}
		if g.name == residentGauge && onTestDriver() {
			// There it rises by a step for each new thread, and is flat between those. The next gauge bounds them.
			const step = 40
			slack += step * max(0, figures[i+1][periods-1]-figures[i+1][periods/2-1])
		}
		assert.LessOrEqual(t, figures[i][periods-1], slices.Max(figures[i][:periods/2])+slack, "%s rose in the second half", g.name)
	}
	require.NoError(t, table.Flush())
	t.Logf("on %s, %d rounds in %v: %v\nthe lowest of each tenth:\n%s", target.ID, rounds, time.Since(begun).Round(time.Second), &total, &text)
	w.nothingIsLeft(t)
	assert.NoError(t, w.eng.Close())
}

func (w *world) gauges(t *testing.T, calls *callCounter) []gauge {
	const mib = 1 << 20
	procs := float64(runtime.GOMAXPROCS(0))
	gauges := []gauge{
		{"Go heap, MiB", 4, func() float64 {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			return float64(stats.HeapAlloc) / mib
		}},
		{"device memory, MiB", 64, func() float64 {
			if onTestDriver() {
				return float64(zetest.Live("bytes")) / mib
			}
			u := must(memory.UsageOf(w.dev))(t)
			return float64(u.Total-u.Free) / mib
		}},
		{"goroutines", 32, func() float64 { return float64(runtime.NumGoroutine()) }},
	}
	threads := func() float64 { return float64(pprof.Lookup("threadcreate").Count()) }
	if runtime.GOOS == "linux" {
		threads = func() float64 { return processStatus(t, "Threads:") }
		gauges = append(gauges, gauge{residentGauge, 64, func() float64 { return processStatus(t, "VmRSS:") / 1024 }})
	}
	gauges = append(gauges, gauge{"threads", 2*procs + 16, threads})
	if onTestDriver() {
		gauges = append(gauges, gauge{"native handles", 512, func() float64 { return float64(zetest.Live("")) }})
	} else if target.Backend != "host" {
		gauges = append(gauges, gauge{"native handles", 512, calls.handles})
	}
	return gauges
}

// handles is what the calls so far have made, less what they have destroyed.
func (c *callCounter) handles() (live float64) {
	for name, n := range c.counts() {
		switch {
		case containsAny(name, "BuildLog"): // made with a module
		case containsAny(name, "Destroy", "Free", "Unload"):
			live -= float64(n)
		case containsAny(name, "Create", "Alloc", "ModuleLoad", "Instantiate"):
			live += float64(n)
		}
	}
	return live
}

// processStatus reads a number that Linux keeps of this process.
func processStatus(t *testing.T, field string) (n float64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))(t)), field)
	must(fmt.Sscan(rest, &n))(t)
	return n
}
