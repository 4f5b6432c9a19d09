package queue_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// An event makes one stream wait for another's work.
func ExampleStream_WaitFor() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	producer, err := eng.NewStream()
	check(err)
	consumer, err := eng.NewStream()
	check(err)
	buf, err := memory.Alloc[int32](producer.Device(), 3)
	check(err)

	check(queue.Fill(producer, buf, 7))
	filled, err := producer.Record()
	check(err)

	out := make([]int32, buf.Len())
	check(consumer.WaitFor(filled))
	check(queue.Download(consumer, out, buf))
	check(consumer.Sync(context.Background()))
	fmt.Println(out)
	// Output: [7 7 7]
}

// Commands are recorded once, and replayed with one call.
func ExampleNewGraph() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	s, err := eng.NewStream()
	check(err)
	src, err := memory.Alloc[int32](s.Device(), 2)
	check(err)
	dst, err := memory.Alloc[int32](s.Device(), 2)
	check(err)

	move, err := queue.NewGraph(s.Device(), func(s *queue.Stream) error {
		return errors.Join(queue.Copy(s, dst, src), queue.Fill(s, src, 0))
	})
	check(err)
	defer move.Close()

	check(queue.Upload(s, src, []int32{1, 2}))
	out := make([]int32, 2)
	for range 2 {
		check(s.Replay(move))
		check(queue.Download(s, out, dst))
		check(s.Sync(context.Background()))
		fmt.Println(out)
	}
	// Output:
	// [1 2]
	// [0 0]
}

// A job enqueues its commands and returns. Its future resolves when they have run.
func ExampleSubmit() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	check(err)

	ctx := context.Background()
	future, err := queue.Submit(ctx, q, queue.JobOptions{}, func(j *queue.Job) ([]int32, error) {
		buf, err := queue.Scratch[int32](j, 3) // released however the job ends
		if err != nil {
			return nil, err
		}
		out := make([]int32, buf.Len())
		return out, errors.Join(queue.Fill(j.Stream(), buf, 7), queue.Download(j.Stream(), out, buf))
	})
	check(err)
	values, err := future.Wait(ctx)
	check(err)
	fmt.Println(values)
	// Output: [7 7 7]
}

// Jobs run concurrently, and their results come in the order of the inputs.
func ExampleMap() {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	check(err)
	defer eng.Close()
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	check(err)

	repeat := func(j *queue.Job, n int) ([]int, error) {
		buf, err := queue.Scratch[int](j, n)
		if err != nil {
			return nil, err
		}
		out := make([]int, n)
		return out, errors.Join(queue.Fill(j.Stream(), buf, n), queue.Download(j.Stream(), out, buf))
	}
	inputs := slices.Values([]int{3, 1, 2})
	for out, err := range queue.Map(context.Background(), q, inputs, queue.MapOptions[int]{}, repeat) {
		check(err)
		fmt.Println(out)
	}
	// Output:
	// [3 3 3]
	// [1]
	// [2 2]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
