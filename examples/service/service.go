package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"expvar"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

//go:generate ../../scripts/compile-opencl nearest.cl
var (
	//go:embed nearest.spv
	spirv []byte
	//go:embed nearest.ptx
	ptx []byte
)

const (
	maxBody    = 128 << 10
	maxQueries = 1024
	jobTimeout = 10 * time.Second
)

var vars = expvar.NewMap("hoist")

type service struct {
	jobs    *queue.JobQueue
	kernel  *kernels.Kernel
	catalog *queue.Resident[int8]
}

func newService(ctx context.Context, eng *engine.Engine, opts queue.JobQueueOptions, catalog []int8) (*service, error) {
	prog, err := eng.LoadSource(kernels.Source{Images: [][]byte{spirv, ptx}, Funcs: map[string]any{"nearest": nearest}})
	if err != nil {
		return nil, err
	}
	// Building now spares the first request the wait.
	for _, dev := range eng.Devices() {
		if err := prog.Build(ctx, dev); err != nil {
			return nil, err
		}
	}
	s := new(service)
	if s.kernel, err = prog.Kernel("nearest"); err != nil {
		return nil, err
	}
	if s.jobs, err = eng.NewJobQueue(opts); err != nil {
		return nil, err
	}
	if s.catalog, err = queue.NewResident(s.jobs, catalog); err != nil {
		return nil, err
	}
	vars.Set("jobs", expvar.Func(func() any { return s.jobs.Stats() }))
	return s, nil
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /nearest", s.handleNearest)
	mux.HandleFunc("GET /healthz", s.handleHealth)
	mux.Handle("GET /debug/vars", expvar.Handler())
	return mux
}

func (s *service) handleNearest(w http.ResponseWriter, r *http.Request) {
	queries, err := readQueries(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		status := http.StatusBadRequest
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	// If the client leaves or time runs out, a job that has not started never does.
	ctx, cancel := context.WithTimeout(r.Context(), jobTimeout)
	defer cancel()
	switch matches, err := s.search(ctx, queries); {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(matches) // fails only if the client has left
	case errors.Is(err, queue.ErrFull), errors.Is(err, devices.ErrClosed), ctx.Err() != nil:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "busy: try again", http.StatusServiceUnavailable)
	default:
		log.Print("search: ", err)
		http.Error(w, "the search failed", http.StatusInternalServerError)
	}
}

// handleHealth reports whether any device takes jobs. A full queue is healthy.
func (s *service) handleHealth(w http.ResponseWriter, _ *http.Request) {
	if !slices.ContainsFunc(s.jobs.Stats().Devices, func(d queue.DeviceStats) bool { return d.Healthy }) {
		http.Error(w, "no device is left", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// readQueries returns a JSON array of vectors, end to end.
func readQueries(body io.Reader) ([]int8, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var vectors [][]int8
	if err := json.Unmarshal(data, &vectors); err != nil {
		return nil, err
	}
	if len(vectors) == 0 || len(vectors) > maxQueries {
		return nil, fmt.Errorf("got %d vectors, want 1 to %d", len(vectors), maxQueries)
	}
	for i, v := range vectors {
		if len(v) != dims {
			return nil, fmt.Errorf("vector %d has %d numbers, want %d", i, len(v), dims)
		}
	}
	return slices.Concat(vectors...), nil
}

// search fails at once if the queue is full.
func (s *service) search(ctx context.Context, queries []int8) ([]match, error) {
	const matchSize = 8
	n := len(queries) / dims
	opts := queue.JobOptions{Name: "nearest", Memory: int64(n * (dims + matchSize)), Repeatable: true}
	future, err := queue.TrySubmit(ctx, s.jobs, opts, func(j *queue.Job) ([]match, error) {
		catalog, err := s.catalog.On(j)
		if err != nil {
			return nil, err
		}
		in, err := queue.Scratch[int8](j, len(queries))
		if err != nil {
			return nil, err
		}
		out, err := queue.Scratch[match](j, n)
		if err != nil {
			return nil, err
		}
		if err := queue.Upload(j.Stream(), in, queries); err != nil {
			return nil, err
		}
		if err := j.Stream().Launch(s.kernel, kernels.Over(n), out, in, int32(n), catalog, int32(catalog.Len()/dims)); err != nil {
			return nil, err
		}
		matches := make([]match, n)
		return matches, queue.Download(j.Stream(), matches, out)
	})
	if err != nil {
		return nil, err
	}
	return future.Wait(ctx)
}
