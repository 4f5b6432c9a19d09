package host

import (
	"cmp"
	"io/fs"
	"runtime/metrics"
	"strconv"
	"strings"
)

// usage is what the process has of memory, in bytes, and of threads.
type usage struct {
	// These are what ulimit -v and ulimit -d count.
	addressSpace, data int64
	// resident is the anonymous memory that has been touched.
	resident int64
	threads  int64
	heap     heapUsage
}

// heapUsage is what the Go runtime has.
type heapUsage struct {
	// mapped is all that it can write to, and retained leaves out what it has returned to the system.
	mapped, retained int64
	// idle is the part of mapped that it can put new objects in.
	idle int64
}

func readUsage(root fs.FS) usage {
	status := readTable(root, "proc/self/status")
	return usage{
		addressSpace: status["VmSize:"] << 10,
		data:         status["VmData:"] << 10,
		resident:     cmp.Or(status["RssAnon:"], status["VmRSS:"]) << 10,
		threads:      status["Threads:"],
		heap:         readHeap(),
	}
}

func readHeap() heapUsage {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	total := int64(samples[0].Value.Uint64())
	released := int64(samples[1].Value.Uint64())
	free := int64(samples[2].Value.Uint64())
	return heapUsage{mapped: total, retained: total - released, idle: free + released}
}

// untouched returns the memory that the process was given and has not written
// to yet. A cgroup counts it only then, when it is too late to refuse.
func (u usage) untouched(held holdings) int64 {
	return max(0, u.heap.retained+held.mapped-u.resident)
}

// readTable returns the number that follows the first word of each line. What
// cannot be read is left out.
func readTable(root fs.FS, name string) map[string]int64 {
	text, _ := fs.ReadFile(root, name)
	table := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		if n, err := strconv.ParseInt(words[1], 10, 64); err == nil {
			table[words[0]] = n
		}
	}
	return table
}
