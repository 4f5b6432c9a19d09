package fakedriver

import (
	"errors"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
)

// queueGroup is the streams that SameQueueAs ties together, or else one stream.
// It has a hardware queue only while it has unfinished commands.
type queueGroup struct {
	queue      *hardwareQueue
	unfinished int
}

// hardwareQueue runs commands in order. An event is recorded before anything
// waits for it, so streams that share a queue cannot deadlock.
type hardwareQueue struct {
	gpu *GPU
	// first stays in the queue until it has finished. While there is one, the
	// queue has a goroutine, which owns memory.
	first, last *command
	memory      Memory
	// start is the method value of run, made once since that allocates.
	start func()
}

// pickQueueLocked returns an empty queue, or else each of the busy ones in turn.
func (g *GPU) pickQueueLocked() *hardwareQueue {
	for i := range g.queues {
		if g.queues[i].first == nil {
			return &g.queues[i]
		}
	}
	q := &g.queues[g.overflows%Queues]
	g.overflows++
	return q
}

func (q *hardwareQueue) appendLocked(c *command) {
	if q.first == nil {
		q.first = c
		go q.start()
	} else {
		q.last.next = c
	}
	q.last = c
}

// canAdvanceLocked reports whether the first command is running, or is free to.
func (q *hardwareQueue) canAdvanceLocked() bool {
	c := q.first
	switch {
	case c == nil:
		return false
	case q.gpu.loss != nil || q.memory.dev != nil:
		return true
	case q.gpu.stalls > 0:
		return false
	case c.op == opGate:
		return c.gate.open
	case c.op == opWait:
		return c.event.passed
	}
	return true
}

func (q *hardwareQueue) run() {
	g := q.gpu
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	for q.first != nil {
		if !q.canAdvanceLocked() {
			g.driver.changed.Wait()
			continue
		}
		c := q.first
		if g.loss == nil {
			q.runLocked(c)
		}
		c.finishLocked()
		q.first = c.next
		g.recycleLocked(c)
		g.driver.changed.Broadcast()
	}
}

func (q *hardwareQueue) runLocked(c *command) {
	switch c.op {
	case opSignal:
		c.stream.reached.Store(c.count)
	case opRecord:
		c.event.passed = true
		c.event.at = time.Since(epoch)
	case opLaunch, opCopy, opFill, opPrefetch:
		q.memory.dev = c.stream.dev
		if c.op == opLaunch {
			q.memory.module = c.kernel.module
			q.delayLocked(c)
		}
		if q.gpu.loss == nil {
			q.executeLocked(c)
		}
		clear(q.memory.touched)
		q.memory = Memory{touched: q.memory.touched[:0]}
	}
}

// delayLocked gives up the mutex for what a test has put before each kernel.
func (q *hardwareQueue) delayLocked(c *command) {
	g := q.gpu
	hook, delay := g.onLaunch, g.launchTime
	if hook == nil && delay == 0 {
		return
	}
	g.driver.mu.Unlock()
	defer g.driver.mu.Lock()
	if hook != nil {
		hook(KernelRun{Kernel: c.kernel.name, Groups: c.groups, Rows: c.rows(), Stream: c.stream, InGraph: c.graph != nil})
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-g.gone:
		}
	}
}

// executeLocked gives up the mutex while c reads and writes memory.
func (q *hardwareQueue) executeLocked(c *command) {
	g := q.gpu
	var failure error
	g.running++
	g.driver.mu.Unlock()
	guard.Run(func() error { return q.execute(c) }, func(err error) { failure = err })
	g.driver.mu.Lock()
	g.running--
	for _, a := range q.memory.touched {
		if a.freed {
			g.driver.violateLocked("memory was freed while %s used it", c)
		}
	}
	if failure != nil {
		q.crashLocked(c, failure)
	}
}

// crashLocked loses the GPU, as CUDA does after an illegal address. A kernel
// that overruns its arguments is the user's doing, and so is no violation.
func (q *hardwareQueue) crashLocked(c *command, failure error) {
	var panicked *devices.PanicError
	if errors.As(failure, &panicked) {
		if what, bad := panicked.Value.(badAccess); bad {
			q.gpu.driver.violateLocked("%s used %s", c, what)
		}
	}
	q.gpu.loseLocked(illegalAddress)
}

func (q *hardwareQueue) execute(c *command) error {
	m := &q.memory
	if c.op == opLaunch && c.kernel.fused {
		return c.runRows(m)
	}
	if c.op == opLaunch {
		return c.kernel.form.run(c.data, c.groups, c.size, m)
	}
	dst := m.At(uint64(c.dst), c.n)
	switch c.op {
	case opCopy:
		copy(dst, m.At(uint64(c.src), c.n))
	case opFill:
		repeat(dst, c.data)
	}
	return nil
}
