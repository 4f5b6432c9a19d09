package bench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	batcherCallers = 64
	// neighbours is the number of rows that a search finds.
	neighbours = 10
)

func batcherCases() []benchCase {
	// A small GPU would take minutes over the comparison's job for each request.
	largeGPU := func(d devices.Info) bool { return d.Type != devices.CPU && d.ComputeUnits >= 16 && d.Memory >= 2<<30 }
	cpu := func(d devices.Info) bool { return d.Type == devices.CPU }
	return slices.Concat(searchCases("job-batcher", 100_000, 384, largeGPU), searchCases("job-batcher-small", 1000, 32, cpu))
}

func searchCases(name string, rows, dims int, applies func(devices.Info) bool) []benchCase {
	what := fmt.Sprintf("a request to a batcher for the %d nearest of %d vectors of %d floats", neighbours, rows, dims)
	return []benchCase{
		{name: name, what: fmt.Sprintf("%s, among %d callers", what, batcherCallers), applies: applies, unit: batcherCallers,
			prepare: func(r *rig) (operation, error) { return manySearches(r, newSearch(r, rows, dims, batcherCallers)) }},
		{name: name + "/lone", what: what + ", and a wait for it", applies: applies,
			prepare: func(r *rig) (operation, error) { return loneSearch(r, newSearch(r, rows, dims, 4)) }},
	}
}

// jobForEach is the name of the comparison in which each request is a job.
const jobForEach = "jobs"

func manySearches(r *rig, s *search) (operation, error) {
	r.byHand = comparison{jobForEach, fromManyCallers(r, s.inOwnJob)}
	return fromManyCallers(r, s.inBatch), r.err
}

// fromManyCallers has each caller wait for one request before it makes the next.
func fromManyCallers(r *rig, request func(ctx context.Context, i int) error) operation {
	return func(n int) error {
		var taken atomic.Int64
		var callers errgroup.Group
		for range batcherCallers {
			callers.Go(func() error {
				// The callers of a service do not share a context.
				ctx, cancel := context.WithCancel(r.ctx)
				defer cancel()
				for i := taken.Add(1); i <= int64(n); i = taken.Add(1) {
					if err := request(ctx, int(i)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return callers.Wait()
	}
}

func loneSearch(r *rig, s *search) (operation, error) {
	r.byHand = comparison{jobForEach, func(n int) error {
		for i := range n {
			if err := s.inOwnJob(r.ctx, i); err != nil {
				return err
			}
		}
		return nil
	}}
	var made int
	return r.each(func() error {
		made++
		return s.inBatch(r.ctx, made)
	}), r.err
}

// search is a resident catalog, and some queries that requests take in turn.
type search struct {
	q       *queue.JobQueue
	dims    int
	catalog *queue.Resident[float32]
	batcher *queue.Batcher[[]float32, []int32]
	queries [][]float32
	// want holds each query's rows, as plain Go finds them. It is nil if results are not verified.
	want [][]int32
}

func newSearch(r *rig, rows, dims, queries int) *search {
	s := &search{q: r.jobs(), dims: dims}
	random := rand.New(rand.NewPCG(1, 2))
	catalog := smallIntegers(random, rows*dims)
	s.queries = slices.Collect(slices.Chunk(smallIntegers(random, queries*dims), dims))
	var err error
	s.catalog, err = queue.NewResident(s.q, catalog)
	r.fail(err)
	s.batcher, err = queue.NewBatcher(s.q, queue.BatcherOptions{}, s.enqueue)
	r.fail(err)
	if r.opts.Unverified {
		return s
	}
	s.want = make([][]int32, queries)
	var all sync.WaitGroup
	for i, query := range s.queries {
		all.Go(func() { s.want[i] = nearestRows(catalog, query) })
	}
	all.Wait()
	return s
}

// smallIntegers returns numbers whose products add up exactly, in any order.
func smallIntegers(random *rand.Rand, n int) []float32 {
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = float32(random.IntN(31) - 15)
	}
	return numbers
}

// nearestRows returns the rows with the greatest dot products. Of equal ones, the first comes first.
func nearestRows(catalog, query []float32) []int32 {
	scores := make([]float32, len(catalog)/len(query))
	rows := make([]int32, len(scores))
	for row := range rows {
		var sum float32
		for k, x := range catalog[row*len(query):][:len(query)] {
			sum += x * query[k]
		}
		scores[row] = sum
		rows[row] = int32(row)
	}
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return rows[:neighbours]
}

// enqueue is the work of both a batch and a job of one request.
func (s *search) enqueue(j *queue.Job, queries [][]float32) (queue.Results[[]int32], error) {
	n := len(queries)
	catalog, err1 := s.catalog.On(j)
	in, err2 := queue.Scratch[float32](j, n*s.dims)
	scores, err3 := queue.Scratch[float32](j, n*neighbours)
	rows, err4 := queue.Scratch[int32](j, n*neighbours)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	if err := queue.UploadRows(j.Stream(), in, queries); err != nil {
		return nil, err
	}
	err := algo.Nearest(j.Stream(), algo.NewMatrix(scores, n, neighbours), algo.NewMatrix(rows, n, neighbours),
		algo.NewMatrix(in, n, s.dims), algo.NewMatrix(catalog, catalog.Len()/s.dims, s.dims), algo.Dot)
	if err != nil {
		return nil, err
	}
	return queue.DownloadRows(j.Stream(), rows, n)
}

func (s *search) inBatch(ctx context.Context, i int) error {
	i %= len(s.queries)
	reply, err := s.batcher.Submit(ctx, s.queries[i])
	if err != nil {
		return err
	}
	rows, err := reply.Wait(ctx)
	if err != nil {
		return err
	}
	return s.check(i, rows)
}

func (s *search) inOwnJob(ctx context.Context, i int) error {
	i %= len(s.queries)
	future, err := queue.Submit(ctx, s.q, queue.JobOptions{}, func(j *queue.Job) (queue.Results[[]int32], error) {
		return s.enqueue(j, s.queries[i:i+1])
	})
	if err != nil {
		return err
	}
	results, err := future.Wait(ctx)
	if err != nil {
		return err
	}
	rows, err := results(0)
	if err != nil {
		return err
	}
	return s.check(i, rows)
}

func (s *search) check(i int, rows []int32) error {
	if s.want != nil && !slices.Equal(rows, s.want[i]) {
		return fmt.Errorf("the work was not done: the rows nearest to query %d are %v, and a search found %v", i, s.want[i], rows)
	}
	return nil
}
