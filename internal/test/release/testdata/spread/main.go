// Spread is a user's program, which is both a worker and a producer. Its argument is a NATS server's address.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hoist-gpu/hoist/cluster"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := nats.Connect(os.Args[1], nats.Timeout(time.Minute))
	check(err)
	defer conn.Close()
	service, err := cluster.NewService[int32, []int32](ctx, conn, "repeat", cluster.ServiceOptions{})
	check(err)
	eng, err := engine.Open(engine.Options{})
	check(err)
	defer eng.Close()
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	check(err)

	served := make(chan error)
	go func() { served <- cluster.Serve(ctx, service, q, cluster.ServeOptions[int32]{}, repeat) }()
	for out, err := range cluster.Map(ctx, service, slices.Values([]int32{1, 2, 3}), cluster.MapOptions{}) {
		check(err)
		fmt.Println(out)
	}
	cancel()
	check(<-served)
}

func repeat(j *queue.Job, n int32) ([]int32, error) {
	buf, err := queue.Scratch[int32](j, int(n))
	if err != nil {
		return nil, err
	}
	if err := queue.Fill(j.Stream(), buf, n); err != nil {
		return nil, err
	}
	out := make([]int32, n)
	return out, queue.Download(j.Stream(), out, buf)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
