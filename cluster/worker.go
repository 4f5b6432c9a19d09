package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

// healthInterval is how often a worker looks at its devices.
const healthInterval = 250 * time.Millisecond

// A worker is one call of Serve.
type worker struct {
	*store
	jobs               *queue.JobQueue
	prefetch, attempts int
	run                func(ctx, waiting context.Context, input []byte) ([]byte, error)

	// A worker stops in three steps: it takes no more items, it cancels its jobs,
	// and it gives up on storing. fail takes the first two at once.
	taking, running, storing context.Context
	fail                     context.CancelCauseFunc

	// places has a unit for each item that may be held. An item takes one unit of
	// gate while it runs, and a suspect takes them all.
	places, gate *semaphore.Weighted
	handlers     sync.WaitGroup
	// pulled is closed once no request for items is open.
	pulled chan struct{}
}

func (w *worker) serve(ctx context.Context, grace time.Duration) error {
	if err := w.deviceFault(); err != nil {
		return err
	}
	graced, endGrace := outlive(ctx, grace)
	defer endGrace()
	w.running, w.fail = context.WithCancelCause(graced)
	defer w.fail(nil)
	var stopTaking, stopStoring context.CancelFunc
	w.taking, stopTaking = context.WithCancel(w.running)
	defer stopTaking()
	defer context.AfterFunc(ctx, stopTaking)()
	w.storing, stopStoring = outlive(w.running, farewell)
	defer stopStoring()
	w.places = semaphore.NewWeighted(int64(w.prefetch))
	w.gate = semaphore.NewWeighted(int64(w.prefetch))
	w.pulled = make(chan struct{})

	var chores sync.WaitGroup
	chores.Go(w.watchHealth)
	chores.Go(func() {
		for sleep(w.taking, w.ackWait) {
			w.sweep(w.taking)
		}
	})
	// Items that are on their way when the worker stops have this long to arrive, and be handed back.
	arriving, stopArriving := outlive(w.taking, maxStall)
	defer stopArriving()
	for ctx.Err() == nil && w.taking.Err() == nil {
		w.pull(arriving)
	}
	close(w.pulled)
	w.handlers.Wait()
	w.fail(nil)
	chores.Wait()
	// The process may exit next, so the acknowledgements must be out. If they are lost, the items come again.
	_ = w.conn.FlushTimeout(farewell)
	return w.fault()
}

// fault returns why the worker has failed, if it has.
func (w *worker) fault() error {
	if cause := context.Cause(w.running); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// pull asks for as many items as there is room for, and starts each as it arrives.
func (w *worker) pull(arriving context.Context) {
	// This waits for suspects, which leaves the items to other workers meanwhile.
	if w.gate.Acquire(w.taking, 1) != nil {
		return
	}
	w.gate.Release(1)
	if w.places.Acquire(w.taking, 1) != nil {
		return
	}
	room := 1
	for w.places.TryAcquire(1) {
		room++
	}
	err := w.fetch(arriving, room, func(msg *nats.Msg) {
		room--
		w.handlers.Go(func() {
			defer w.places.Release(1)
			w.handle(msg)
		})
	})
	w.places.Release(int64(room))
	if err != nil {
		w.diagnose(err)
	}
}

// diagnose fails the worker if a pull failed because the service is gone, and otherwise pauses.
func (w *worker) diagnose(pullErr error) {
	err := w.try(w.taking, func(ctx context.Context) error {
		_, err := w.stream.Consumer(ctx, consumerName)
		return err
	})
	if isPermanent(err) {
		w.fail(err)
	}
	if sleep(w.taking, 100*time.Millisecond) {
		w.log.Warn("hoist: a request for items failed", "error", errors.Join(pullErr, err))
	}
}

// watchHealth notices a fault that no item reports. With its GPU lost, a queue would go on with the CPU.
func (w *worker) watchHealth() {
	for sleep(w.running, healthInterval) {
		if err := errors.Join(w.deviceFault(), w.connectionFault()); err != nil {
			w.fail(err)
		}
	}
}

func (w *worker) deviceFault() error {
	for _, dev := range w.jobs.Stats().Devices {
		if !dev.Healthy {
			return flatError{fmt.Sprintf("%s takes no more jobs: %s", dev.ID, dev.Error), devices.ErrDeviceLost}
		}
	}
	return nil
}
