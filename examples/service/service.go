package main

import (
	"context"
	"encoding/json"
	"errors"
	"expvar"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	maxBatch = 64
	maxRows  = 16 << 10
	// vectorBytes is the most JSON that is read for each vector.
	vectorBytes = 1 << 10
)

var vars = expvar.NewMap("hoist")

type service struct {
	jobs     *queue.JobQueue
	catalog  *queue.Resident[vector]
	searches *queue.Batcher[vector, matches]
	// timeout bounds the wait for one answer.
	timeout time.Duration
}

func newService(ctx context.Context, eng *engine.Engine, opts queue.JobQueueOptions, maxRequests int, catalog []vector) (*service, error) {
	var batchMemory [maxBatch + 1]int64
	var err error
	for n := range batchMemory {
		if batchMemory[n], err = searchMemory(eng.Devices(), n); err != nil {
			return nil, err
		}
	}
	s := &service{timeout: 10 * time.Second}
	if s.jobs, err = eng.NewJobQueue(opts); err != nil {
		return nil, err
	}
	if s.catalog, err = queue.NewResident(s.jobs, catalog); err != nil {
		return nil, err
	}
	s.searches, err = queue.NewBatcher(s.jobs, queue.BatcherOptions{
		MaxBatch:    maxBatch,
		MaxRequests: maxRequests,
		Job:         queue.JobOptions{Name: "nearest", Repeatable: true},
		Memory:      func(n int) int64 { return batchMemory[n] },
	}, s.searchBatch)
	if err != nil {
		return nil, err
	}
	vars.Set("jobs", expvar.Func(func() any { return s.jobs.Stats() }))
	vars.Set("searches", expvar.Func(func() any { return s.searches.Stats() }))
	return s, s.warmUp(ctx, eng.Devices())
}

// warmUp spares the first requests the wait for the catalog and for the
// kernels, of which one query and several use different ones.
func (s *service) warmUp(ctx context.Context, devs []devices.Device) error {
	g := queue.NewGroup(ctx, s.jobs)
	for _, dev := range devs {
		for n := 1; n <= 2; n++ {
			g.Go(queue.JobOptions{Device: dev}, func(j *queue.Job) error {
				_, err := s.searchBatch(j, make([]vector, n))
				return err
			})
		}
	}
	return g.Wait(ctx)
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /nearest", s.handleNearest)
	mux.HandleFunc("PUT /catalog", s.handleCatalog)
	mux.HandleFunc("GET /healthz", s.handleHealth)
	mux.Handle("GET /debug/vars", expvar.Handler())
	return mux
}

func (s *service) handleNearest(w http.ResponseWriter, r *http.Request) {
	query, err := readQuery(http.MaxBytesReader(w, r.Body, vectorBytes))
	if err != nil {
		refuse(w, err)
		return
	}
	// If the client leaves or time runs out, a search that has not started never does.
	ctx, cancel := context.WithTimeout(r.Context(), s.timeout)
	defer cancel()
	found, err := s.search(ctx, query)
	if err != nil {
		fail(ctx, w, "the search", err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(found) // fails only if the client has left
}

// handleCatalog replaces the catalog. Searches go on meanwhile, and each sees all of the old one or all of the new.
func (s *service) handleCatalog(w http.ResponseWriter, r *http.Request) {
	catalog, err := readCatalog(http.MaxBytesReader(w, r.Body, maxRows*vectorBytes))
	if err != nil {
		refuse(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.timeout)
	defer cancel()
	if err := s.catalog.Replace(ctx, catalog); err != nil {
		fail(ctx, w, "replacing the catalog", err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// handleHealth reports whether any device takes jobs. A full queue is healthy.
func (s *service) handleHealth(w http.ResponseWriter, _ *http.Request) {
	if !slices.ContainsFunc(s.jobs.Stats().Devices, func(d queue.DeviceStats) bool { return d.Healthy }) {
		http.Error(w, "no device is left", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// refuse answers a request whose body is bad.
func refuse(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status = http.StatusRequestEntityTooLarge
	}
	http.Error(w, err.Error(), status)
}

// fail answers a good request that could not be served.
func fail(ctx context.Context, w http.ResponseWriter, what string, err error) {
	if errors.Is(err, queue.ErrFull) || errors.Is(err, devices.ErrClosed) || ctx.Err() != nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "busy: try again", http.StatusServiceUnavailable)
		return
	}
	log.Printf("%s: %v", what, err)
	http.Error(w, what+" failed", http.StatusInternalServerError)
}
