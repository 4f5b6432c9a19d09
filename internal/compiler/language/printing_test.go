package language

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// printed returns the lines that a stream shows for what run enqueues, and its fault.
func printed(r *rig.Rig, run func()) ([]string, error) {
	file := rig.Must(os.Create(filepath.Join(r.TempDir(), "stderr")))(r)
	defer file.Close()
	defer func(old *os.File) { os.Stderr = old }(os.Stderr)
	os.Stderr = file
	run()
	err := r.Sync()
	return slices.Collect(strings.Lines(string(rig.Must(os.ReadFile(file.Name()))(r)))), err
}

func TestPrintWritesWhatGoDoes(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	text := rig.Upload(r, []byte("nine byte")).Buffer
	lines, err := printed(r, func() { r.OK(prog.Print(r.Stream, kernels.Groups(1).Group(3), 0.1, text)) })
	r.OK(err)
	if assert.Len(t, lines, 6) {
		slices.Sort(lines[2:5]) // Items print in any order.
	}
	assert.Equal(t, []string{
		"group 0:\n", "-3 18446744073709551615 0.1 false (0.1-0.1i) nine byte \n",
		"item 0 nine byte\n", "item 1 ine byte\n", "item 2 ne byte\n", "done\n",
	}, lines)
}

func TestPrintingTooMuchKeepsWholeLinesAndSaysSo(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	text := rig.Upload(r, []byte("x")).Buffer
	lines, err := printed(r, func() { r.OK(prog.Print(r.Stream, kernels.Groups(100).Group(128), 1, text)) })
	r.OK(err)
	assert.Greater(t, len(lines), 4000)
	assert.Contains(t, lines[len(lines)-1], "printed more than fits")
	for _, line := range lines {
		if _, item, ok := strings.Cut(line, "item "); ok {
			assert.Regexp(t, `^\d+ x\n$`, item)
		}
	}
}

func TestPrintWorksInBatchesAndGraphsAndBeforeAFailure(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	data := rig.Upload(r, rig.Zeros[int32](20)).Buffer
	twenty := func(s *queue.Stream) error {
		for i := range 20 {
			r.OK(prog.PrintAndFail(s, kernels.Groups(1), i+1, data))
		}
		return nil
	}
	graph := rig.Must(queue.NewGraph(rig.Target, twenty))(t)
	defer graph.Close()
	for name, run := range map[string]func() error{
		"plain": func() error { return twenty(r.Stream) },
		"batch": func() error { return r.Stream.Batch(func() error { return twenty(r.Stream) }) },
		"graph": func() error { return r.Stream.Replay(graph) },
	} {
		for range 3 {
			lines, err := printed(r, func() { r.OK(run()) })
			assert.ErrorContains(t, err, "index out of range [20] with length 20", name)
			if assert.Len(t, lines, 20, name) {
				assert.Equal(t, []string{"index 1\n", "index 20\n"}, []string{lines[0], lines[19]}, name)
			}
		}
	}
}

// The jobs are small and many, so they merge once the kernel for that has been built.
func TestEachJobPrintsOnceAndKeepsItsOwnFailure(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	q := rig.Must(rig.Engine.NewJobQueue(queue.JobQueueOptions{Streams: 2}))(t)
	defer func() { assert.NoError(t, q.Shutdown(r.Ctx)) }()
	const jobs, length = 300, 290
	var want []string
	for i := range jobs {
		want = append(want, fmt.Sprintln("index", i))
	}
	for range 3 {
		lines, err := printed(r, func() {
			futures := make([]*queue.Future[int], jobs)
			for i := range futures {
				futures[i] = rig.Must(queue.Submit(r.Ctx, q, queue.JobOptions{Device: rig.Target}, func(j *queue.Job) (int, error) {
					data, err := queue.Scratch[int32](j, length)
					return 0, cmp.Or(err, queue.Upload(j.Stream(), data, rig.Zeros[int32](length)), prog.PrintAndFail(j.Stream(), single, i, data))
				}))(t)
			}
			for i, future := range futures {
				if _, err := future.Wait(r.Ctx); i < length {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, fmt.Sprintf("index out of range [%d] with length %d", i, length))
				}
			}
		})
		r.OK(err)
		assert.ElementsMatch(t, want, lines)
	}
}
