// Cluster counts primes on several machines, whose workers pull items from NATS JetStream.
//
//	cluster                               starts a server on loopback, runs a batch and verifies it
//	cluster --server URL --role worker    works until it is interrupted
//	cluster --server URL --role producer  submits a batch, waits for it and verifies it
//
// Package cluster does the work of spreading the items. Those of a worker that
// dies go to another. One may then run twice, but has one result.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/cluster"
)

// item asks how many of the Count numbers that start at From are prime.
type item struct{ From, Count uint32 }

// result is an item's answer.
type result struct{ Primes int }

type service = cluster.Service[item, *result]

type config struct {
	server, role    string
	items, prefetch int
	ackWait         time.Duration
}

func main() {
	var c config
	flag.StringVar(&c.server, "server", "", "`URL` of a NATS server with JetStream (default: an embedded one)")
	flag.StringVar(&c.role, "role", "", "with --server: worker or producer")
	flag.IntVar(&c.items, "items", 64, "items in the producer's batch")
	flag.IntVar(&c.prefetch, "prefetch", 8, "items that a worker holds at once")
	flag.DurationVar(&c.ackWait, "ack-wait", 30*time.Second, "how long a silent worker keeps its items; the first process to join sets it")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt kills
	if err := run(ctx, c, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, c config, out io.Writer) (err error) {
	embedded := c.server == ""
	switch {
	case embedded && c.role != "", !embedded && c.role != "worker" && c.role != "producer":
		return errors.New("--server and --role go together, and the role is worker or producer")
	case c.items < 1 || c.items > maxItems || c.prefetch < 1 || c.ackWait < time.Second:
		return fmt.Errorf("--items is 1 to %d, --prefetch at least 1, and --ack-wait at least 1s", maxItems)
	case embedded:
		url, stop, failure := startServer()
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, stop()) }()
		c.server = url
	}
	conn, err := nats.Connect(c.server, nats.MaxReconnects(-1))
	if err != nil {
		return fmt.Errorf("connecting to NATS: %w", err)
	}
	defer conn.Close()
	primes, err := cluster.NewService[item, *result](ctx, conn, "primes", cluster.ServiceOptions{AckWait: c.ackWait})
	if err != nil {
		return err
	}
	switch c.role {
	case "worker":
		return work(ctx, primes, c.prefetch)
	case "producer":
		return produce(ctx, primes, c.items, out)
	}
	both, ctx := errgroup.WithContext(ctx)
	working, stopWorking := context.WithCancel(ctx)
	both.Go(func() error { return work(working, primes, c.prefetch) })
	both.Go(func() error {
		defer stopWorking()
		return produce(ctx, primes, c.items, out)
	})
	return both.Wait()
}

// startServer runs NATS on a free loopback port, with its data in a temporary folder.
func startServer() (url string, stop func() error, err error) {
	dir, err := os.MkdirTemp("", "hoist-cluster-")
	if err != nil {
		return "", nil, err
	}
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop = func() error {
		s.Shutdown()
		s.WaitForShutdown()
		return os.RemoveAll(dir)
	}
	if s.Start(); !s.ReadyForConnections(30 * time.Second) {
		return "", nil, errors.Join(errors.New("the embedded NATS server did not start"), stop())
	}
	return s.ClientURL(), stop, nil
}
