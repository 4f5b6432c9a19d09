// Service is an exact vector search over HTTP, on every device. It finds the
// nearest rows of a catalog with package algo, and has no kernel of its own. A
// batcher turns the requests that arrive together into one search.
//
//	curl -d '[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16]' localhost:8080/nearest
//	curl -T vectors.json localhost:8080/catalog
//	curl localhost:8080/healthz
//	curl localhost:8080/debug/vars
//
// It has no authentication, so any client can replace the catalog, and /debug/vars shows its command line.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "address to listen on")
	maxRequests := flag.Int("max-requests", 1024, "requests queued or running, beyond which it answers 503")
	grace := flag.Duration("grace", 15*time.Second, "how long a shutdown waits for requests")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt kills
	if err := run(ctx, *addr, *maxRequests, *grace); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, addr string, maxRequests int, grace time.Duration) (err error) {
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer func() {
		// Close would wait for ever for a kernel that hangs.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		err = errors.Join(err, eng.Shutdown(ctx))
	}()
	s, err := newService(ctx, eng, queue.JobQueueOptions{}, maxRequests, makeCatalog(4096))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("serving http://%s on %v", listener.Addr(), eng.Devices())
	return s.serve(ctx, listener, grace)
}

// serve runs until ctx ends, and then lets the requests that it has finish, for up to grace.
func (s *service) serve(ctx context.Context, listener net.Listener, grace time.Duration) error {
	server := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10}
	defer server.Close() // cancels any request that outlasts the grace
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	// The server goes first, since its requests still need the queue, which shuts its batcher down.
	return errors.Join(server.Shutdown(ctx), s.jobs.Shutdown(ctx))
}

// makeCatalog stands in for loading real data.
func makeCatalog(rows int) []vector {
	random := rand.New(rand.NewPCG(1, 2))
	catalog := make([]vector, rows)
	for i := range catalog {
		for k := range dims {
			catalog[i][k] = float32(random.NormFloat64())
		}
	}
	return catalog
}
