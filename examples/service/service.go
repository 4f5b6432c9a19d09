package main

import (
	"context"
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
	"github.com/hoist-gpu/hoist/queue"
)

const (
	maxBody    = 512 << 10
	maxQueries = 1024
	// maxNumber keeps squares from overflowing, since JSON cannot hold an infinite distance.
	maxNumber  = 1e15
	jobTimeout = 10 * time.Second
)

var vars = expvar.NewMap("hoist")

type service struct {
	jobs    *queue.JobQueue
	catalog *queue.Resident[float32]
	// jobMemory holds the bytes of a search, by its number of queries.
	jobMemory [maxQueries + 1]int64
}

func newService(ctx context.Context, eng *engine.Engine, opts queue.JobQueueOptions, catalog []float32) (*service, error) {
	s := new(service)
	var err error
	for n := range s.jobMemory {
		if s.jobMemory[n], err = searchMemory(eng.Devices(), n, len(catalog)); err != nil {
			return nil, err
		}
	}
	if s.jobs, err = eng.NewJobQueue(opts); err != nil {
		return nil, err
	}
	if s.catalog, err = queue.NewResident(s.jobs, catalog); err != nil {
		return nil, err
	}
	// Searching now spares the first requests the wait for the catalog and
	// for the kernels, of which one query and several use different ones.
	for _, dev := range eng.Devices() {
		for n := 1; n <= 2; n++ {
			if _, err := s.search(ctx, make([]float32, n*dims), dev); err != nil {
				return nil, err
			}
		}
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
	switch matches, err := s.search(ctx, queries, nil); {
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
func readQueries(body io.Reader) ([]float32, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var vectors [][]float32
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
		if max(-slices.Min(v), slices.Max(v)) > maxNumber {
			return nil, fmt.Errorf("vector %d has a number beyond ±%g", i, maxNumber)
		}
	}
	return slices.Concat(vectors...), nil
}
