package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkProcesses runs batches through three replicated servers, each batch from a new producer process.
func BenchmarkProcesses(b *testing.B) {
	for _, c := range []struct {
		workers, items int
		name           string
	}{{1, 10_000, ""}, {3, 10_000, ""}, {3, 100_000, ""}, {3, 10_000, "run"}, {3, 100_000, "run"}} {
		b.Run(fmt.Sprintf("workers=%d/items=%d/named=%t", c.workers, c.items, c.name != ""), func(b *testing.B) {
			ctx, cancel := context.WithTimeout(b.Context(), 10*time.Minute)
			defer cancel()
			servers, url := spawnServers(ctx, b)
			var workers, producers []*process
			for range c.workers {
				worker := spawn(ctx, b, role{URL: url})
				require.Equal(b, "ready", worker.line())
				workers = append(workers, worker)
			}
			var rates, peak float64
			for b.Loop() {
				producer := spawn(ctx, b, role{URL: url, Items: c.items, Batch: c.name, Measure: true})
				var rate, kib float64
				_, err := fmt.Sscan(producer.line(), &rate, &kib)
				require.NoError(b, err)
				producers = append(producers, producer)
				rates += rate
				peak = max(peak, kib/1024)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rates/float64(b.N), "items/s")
			b.ReportMetric(peak, "producer-MiB")
			// Processor time depends less than the rate does on what else the machine runs.
			report := func(name string, group []*process) {
				var used time.Duration
				for _, p := range group {
					p.kill()
					used += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
				}
				b.ReportMetric(float64(used.Microseconds())/float64(b.N*c.items), name+"-µs/item")
			}
			report("producer", producers)
			report("worker", workers)
			report("server", slices.Collect(maps.Values(servers)))
		})
	}
}
