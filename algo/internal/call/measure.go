package call

import (
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/library"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// meter hears how many bytes of temporaries each call on one stream would take.
type meter struct {
	mu   sync.Mutex // guards peak
	peak int64
}

// meters has the *meter of each *queue.Stream that Measure has lent.
var meters sync.Map

func meterOf(s *queue.Stream) *meter {
	found, _ := meters.Load(s)
	m, _ := found.(*meter)
	return m
}

func (m *meter) note(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.peak = max(m.peak, bytes)
}

// Measure lends calls a stream of dev that runs nothing, and returns the most
// bytes of temporaries that any of its calls would take.
func Measure(dev devices.Device, calls func(*queue.Stream) error) (int64, error) {
	m := new(meter)
	graph, err := queue.NewGraph(dev, func(s *queue.Stream) error {
		meters.Store(s, m)
		defer meters.Delete(s)
		return calls(s)
	})
	if err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peak, graph.Close()
}

// Placeholder returns a buffer of length n that only [Measure] takes. A call refuses it if no buffer can have that length.
func Placeholder[T any](n int) memory.Buffer[T] {
	b, _ := library.Unallocated[T](n)
	return b
}
