package stream

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// relay is a copy through the host between two devices that cannot reach each
// other. It is one host command, which takes its staging only when its turn has
// come, so any number of them can wait on a stream.
//
// It uses the driver's streams directly, because it must still run once its
// engine refuses new commands. No device closes until all have been drained.
type relay struct{ reader, writer relayEnd }

// relayEnd moves a relay's pieces between one buffer and the host.
type relayEnd struct {
	dev *device.Device
	// direct reports that the host can reach the buffer itself. The rest is then unused.
	direct  bool
	native  driver.Stream
	staging *pool.Block
}

func newRelay(dst, src pool.Ref) *relay {
	end := func(r pool.Ref) relayEnd {
		return relayEnd{dev: r.Device(), direct: r.Kind() == driver.PinnedMemory || r.Device().Traits.GoMemory}
	}
	return &relay{reader: end(src), writer: end(dst)}
}

// run makes the copy that c describes. The next piece comes in while the last goes out.
func (r *relay) run(c *command) error {
	piece := min(c.n, r.reader.dev.Config.StagingChunk)
	err := r.reader.open(piece)
	if err == nil {
		err = r.writer.open(piece)
	}
	if err == nil {
		err = inPieces(c.n, piece, func(offset, n int) error { return r.move(c.dst.Add(offset), c.src.Add(offset), n) })
	}
	return cmp.Or(err, r.reader.close(), r.writer.close())
}

func (r *relay) move(dst, src driver.Ptr, n int) error {
	arrived, leaving := r.reader.onHost(src), r.writer.onHost(dst)
	if err := r.reader.copy(arrived, src, n); err != nil {
		return err
	}
	if err := cmp.Or(r.reader.wait(), r.writer.wait()); err != nil {
		return err
	}
	r.writer.dev.CopyBytes(leaving.Bytes(n), arrived.Bytes(n))
	return r.writer.copy(dst, leaving, n)
}

func (e *relayEnd) open(piece int) (err error) {
	if lost := e.dev.Lost(); lost != nil || e.direct {
		return lost
	}
	e.staging, err = pool.Of(e.dev).Get(driver.PinnedMemory, piece, nil)
	if err != nil {
		return err
	}
	e.native, err = sharedOf(e.dev).relays.take(e.dev)
	return err
}

// onHost returns where the host finds or puts the piece at p.
func (e *relayEnd) onHost(p driver.Ptr) driver.Ptr {
	if e.direct {
		return p
	}
	return e.staging.Ptr
}

func (e *relayEnd) copy(dst, src driver.Ptr, n int) error {
	if e.direct {
		return nil
	}
	return e.dev.Check(e.native.Copy(dst, src, n))
}

// wait returns once the end's copy has finished, or the driver has failed.
func (e *relayEnd) wait() error {
	if e.native == nil {
		return nil
	}
	for start := Now(); ; {
		idle, err := e.native.Idle()
		err = cmp.Or(e.dev.Check(err), e.dev.Lost())
		if idle || err != nil {
			return err
		}
		if waited := Now() - start; waited < SpinFor {
			runtime.Gosched()
		} else {
			nap(min(waited/8, longestPause))
		}
	}
}

// close waits for the last copy, and gives back what open took.
func (e *relayEnd) close() error {
	err := e.wait()
	if e.native != nil && (err != nil || !sharedOf(e.dev).relays.keep(e.native)) {
		// Closing waits for a copy that the driver could not be asked about.
		e.dev.Freed(e.native.Close())
	}
	stagingBlock{block: e.staging}.release()
	return err
}

// relayStreams keeps one of a device's native streams between relays, since making one is slow.
type relayStreams struct {
	mu   sync.Mutex // guards idle
	idle driver.Stream
}

func (r *relayStreams) take(d *device.Device) (driver.Stream, error) {
	r.mu.Lock()
	native := r.idle
	r.idle = nil
	r.mu.Unlock()
	if native != nil {
		return native, nil
	}
	native, err := d.Driver.NewStream(driver.StreamOptions{})
	if err != nil {
		return nil, d.Check(err)
	}
	return native, nil
}

// keep reports whether it has taken an idle stream.
func (r *relayStreams) keep(native driver.Stream) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle != nil {
		return false
	}
	r.idle = native
	return true
}

func (r *relayStreams) close() error {
	if r.idle == nil {
		return nil
	}
	return r.idle.Close()
}
