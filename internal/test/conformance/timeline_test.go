package conformance_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// traceEvent is an event of the Chrome trace format. Times are in microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	ID       int            `json:"id"`
	Start    float64        `json:"ts"`
	Length   float64        `json:"dur"`
	Args     map[string]any `json:"args"`
}

// startTimeline returns a rig that writes a timeline. finish closes its engine, and reads the file.
func startTimeline(t *testing.T) (r *rig, finish func() []traceEvent) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.json")
	r = startWith(t, engine.Options{Timeline: path})
	return r, func() []traceEvent {
		r.ok(r.eng.Shutdown(r.ctx))
		return readTimeline(t, path)
	}
}

func readTimeline(t *testing.T, path string) (events []traceEvent) {
	t.Helper()
	require.NoError(t, json.Unmarshal(must(os.ReadFile(path))(t), &events))
	for _, e := range events {
		require.Contains(t, []string{"M", "X", "b", "e"}, e.Phase)
		require.True(t, min(e.Start, e.Length) >= 0 || !executes(), "%+v", e)
	}
	return events
}

func traceEventsOf(events []traceEvent, keep func(traceEvent) bool) []traceEvent {
	return slices.DeleteFunc(slices.Clone(events), func(e traceEvent) bool { return !keep(e) })
}

// checkTrack returns the names of a track's spans, each of which must end before the next starts.
func checkTrack(t *testing.T, events []traceEvent, track traceEvent) (names []string) {
	t.Helper()
	end := 0.0
	for _, e := range events {
		if e.Phase == "X" && e.Process == track.Process && e.Thread == track.Thread {
			// A driver that executes nothing never writes its timestamps.
			if executes() {
				assert.GreaterOrEqual(t, e.Start, end-0.001, "the start of span %d, %s", len(names), e.Name)
			}
			names, end = append(names, e.Name), e.Start+e.Length
		}
	}
	return names
}

func TestTheTimelineHasATrackOfSpansForEachStream(t *testing.T) {
	r, finish := startTimeline(t)
	a, b, second := alloc[uint32](r, 100), must(memory.AllocPinned[uint32](r.dev, 100))(t), r.stream()
	r.ok(queue.Fill(r.s, a, 0))
	r.batch(func() {
		for value := range uint32(4) {
			r.mix(r.s, a, 1+value)
		}
	})
	r.ok(errors.Join(r.s.Replay(r.mixGraph(a, 5, 6)), r.s.Call(func(error) error { return nil })))
	r.ok(errors.Join(second.WaitFor(must(r.s.Record())(t)), queue.Copy(second, b, a)))
	for range scaled(300) {
		r.ok(second.Launch(r.kernel("empty"), kernels.Groups(3).Group(2)))
	}
	r.ok(second.Sync(r.ctx))
	got := make([]uint32, 100)
	r.ok(b.Read(got))
	same(t, mixed(make([]uint32, 100), 1, 2, 3, 4, 5, 6), got)

	events := finish()
	tracks := traceEventsOf(events, func(e traceEvent) bool { return e.Name == "thread_name" })
	require.Len(t, tracks, 2)
	assert.NotEqual(t, tracks[0].Args["name"], tracks[1].Args["name"])
	assert.Contains(t, events, traceEvent{Name: "process_name", Phase: "M", Process: tracks[0].Process, Args: map[string]any{"name": r.dev.String()}})
	assert.Equal(t, []string{"fill", "mix_in", "mix_in", "mix_in", "mix_in", "graph", "host function"}, checkTrack(t, events, tracks[0]))
	assert.Equal(t, append([]string{"copy"}, slices.Repeat([]string{"empty"}, scaled(300))...), checkTrack(t, events, tracks[1]))
	for name, args := range map[string]map[string]any{
		"copy": {"bytes": 400.0}, "graph": {"steps": 2.0}, "empty": {"groups": []any{3.0, 1.0, 1.0}, "group": []any{2.0, 1.0, 1.0}},
	} {
		assert.Equal(t, args, traceEventsOf(events, func(e traceEvent) bool { return e.Name == name })[0].Args)
	}
}

func TestEveryTransferIsInTheTimeline(t *testing.T) {
	r, finish := startTimeline(t)
	data := random[uint32](r, 100)
	expect(r, data[:10], must(upload(r, data).View(0, 10))(t))
	var sizes []any
	for _, e := range traceEventsOf(finish(), func(e traceEvent) bool { return e.Category == "memory" }) {
		sizes = append(sizes, e.Args["bytes"])
	}
	assert.Equal(t, []any{400.0, 40.0}, sizes)
}

func TestASpanIsAsLongAsItsCommand(t *testing.T) {
	needExecution(t)
	r, finish := startTimeline(t)
	state := upload(r, []uint32{1})
	r.launch("churn", kernels.Over(1), state, uint32(1))
	r.sync()
	began := time.Now()
	r.launch("churn", kernels.Over(1), state, uint32(5_000_000))
	r.ok(r.s.Call(func(error) error { time.Sleep(20 * time.Millisecond); return nil }))
	r.sync()
	took := float64(time.Since(began).Microseconds())
	spans := traceEventsOf(finish(), func(e traceEvent) bool { return e.Name == "churn" || e.Category == "host" })
	require.Len(t, spans, 3)
	assert.Greater(t, spans[1].Length, 1000.0, "five million dependent rounds")
	assert.GreaterOrEqual(t, spans[2].Length, 19_000.0, "the host function")
	assert.LessOrEqual(t, spans[1].Length+spans[2].Length, 1.01*took)
}

func TestJobsAreSpansWhoseNamesStayText(t *testing.T) {
	r, finish := startTimeline(t)
	names := []string{"plain", `"},{"ph":"X","name":"forged`, "</script><img src=x onerror=alert(1)>", "a\nb\x00\\\u2028", "bad \xff", "fails"}
	q := must(queue.NewJobQueue([]devices.Device{r.dev}, queue.JobQueueOptions{}))(t)
	kernel, failure := r.kernel("empty"), errors.New(`"]} failed`)
	for _, name := range names {
		must(queue.Submit(r.ctx, q, queue.JobOptions{Name: name}, func(j *queue.Job) (int, error) {
			if err := j.Stream().Launch(kernel, kernels.Over(1)); err != nil || name != "fails" {
				return 0, err
			}
			return 0, failure
		}))(t)
	}
	r.ok(errors.Join(q.Drain(r.ctx), q.Shutdown(r.ctx)))

	events := finish()
	assert.Len(t, traceEventsOf(events, func(e traceEvent) bool { return e.Phase == "X" }), len(names))
	for _, name := range names {
		name = strings.ToValidUTF8(name, "\ufffd")
		edges := traceEventsOf(events, func(e traceEvent) bool { return e.Name == name })
		require.Len(t, edges, 2, "job %q", name)
		var story []string
		at := edges[0].Start
		for _, e := range traceEventsOf(events, func(e traceEvent) bool { return e.Category == "job" && e.ID == edges[0].ID }) {
			assert.GreaterOrEqual(t, e.Start, at, "%s of job %q", e.Name, name)
			story, at = append(story, e.Phase+" "+e.Name), e.Start
		}
		assert.Equal(t, []string{"b " + name, "b queued", "e queued", "b host", "e host", "b device", "e device", "e " + name}, story)
		if name == "fails" {
			assert.Contains(t, edges[0].Args["error"], failure.Error())
		} else {
			assert.Empty(t, edges[0].Args)
		}
		launches := traceEventsOf(events, func(e traceEvent) bool { return e.Args["job"] == name })
		require.Len(t, launches, 1, "the launches of job %q", name)
		assert.Equal(t, edges[0].Process, launches[0].Process)
	}
}

func TestEachEngineWritesItsOwnTimeline(t *testing.T) {
	checkLeaks(t)
	dir := t.TempDir()
	_, err := engine.Open(engine.Options{Timeline: filepath.Join(dir, "absent", "t.json")})
	refused(t, err, devices.ErrBadArgument, "Options.Timeline")

	t.Setenv("HOIST_TIMELINE", filepath.Join(dir, "t.json"))
	first, second := open(t, engine.Options{}), open(t, engine.Options{})
	second.launch("empty", kernels.Over(1)) // which only Shutdown waits for
	first.ok(errors.Join(first.eng.Shutdown(first.ctx), second.eng.Shutdown(second.ctx)))
	for name, spans := range map[string]int{"t.json": 0, "t.2.json": 1} {
		assert.Len(t, traceEventsOf(readTimeline(t, filepath.Join(dir, name)), func(e traceEvent) bool { return e.Phase == "X" }), spans, name)
	}
}
