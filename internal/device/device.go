// Package device holds what the layers above the back ends share about one
// open device: its health, its settings, the progress of its streams, and the
// order in which it closes.
package device

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/alitto/pond/v2"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/hostcopy"
	"github.com/hoist-gpu/hoist/internal/sealed"
)

// Device implements devices.Device.
type Device struct {
	sealed.Mark
	Driver driver.Device
	Engine *Engine
	// Config points to the settings in Engine.
	Config *Config
	// Index is the device's place in its engine's list.
	Index  int
	Props  devices.Info
	Traits driver.Traits
	// Workers runs host work that may block, so it has no bound.
	Workers pond.Pool
	// Copier makes large copies on the host, for callers that have entered the device.
	Copier *hostcopy.Copier

	failure atomic.Pointer[error]
	lost    atomic.Bool
	parts   [partSlots]atomic.Value
	reaper  reaper
	// left is signalled when entered falls to zero on a device that takes no more work.
	left    chan struct{}
	_       [64]byte // keeps what changes off the cache line of what every launch reads
	entered atomic.Int64

	timelines timelineSet

	mu      sync.Mutex // guards what follows, and making a part; it comes before that of timelines
	closing bool
	leaked  error // the first failure to free something
}

// New wraps a back end's device.
func New(d driver.Device, engine *Engine, index int) *Device {
	dev := &Device{
		Driver: d, Engine: engine, Config: &engine.Config, Index: index, Props: d.Info(), Traits: d.Traits(),
		Workers: pond.NewPool(0, pond.WithoutPanicRecovery()), left: make(chan struct{}, 1),
	}
	dev.Copier = &hostcopy.Copier{Go: dev.Go}
	return dev
}

// Fallback wraps a device in the list for a job queue. It then gets only the jobs
// that no other healthy device can run.
type Fallback struct{ *Device }

// Of returns the device behind a user's handle.
func Of(d devices.Device) (*Device, error) {
	if dev, ok := d.(*Device); ok {
		return dev, nil
	}
	return nil, fmt.Errorf("%w: the device is nil, or not one that an engine returned", devices.ErrBadArgument)
}

// Info returns a copy that the caller may change.
func (d *Device) Info() devices.Info {
	info := d.Props
	info.SubDevices = slices.Clone(info.SubDevices)
	info.FastPaths = slices.Clone(info.FastPaths)
	return info
}

func (d *Device) String() string { return fmt.Sprintf("%s (%s)", d.Props.ID, d.Props.Name) }

// Logger returns the engine's logger, in a form that does not panic.
func (d *Device) Logger() *slog.Logger { return guard.Logger(d.Config.Logger) }

// Err says why the device takes no more work, if it does not.
func (d *Device) Err() error {
	if err := d.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Lost is Err for a device whose unfinished work never finishes, and nil otherwise.
func (d *Device) Lost() error {
	if !d.lost.Load() {
		return nil
	}
	return d.Err()
}

// Check returns err, having taken the device out of service if err says that
// it is lost. Every result of the driver passes through here.
func (d *Device) Check(err error) error {
	if err == nil || !errors.Is(err, devices.ErrDeviceLost) {
		return err
	}
	d.mu.Lock()
	first := !d.lost.Load()
	if first {
		d.failure.Store(new(fmt.Errorf("%s: %w", d.Props.ID, err)))
		d.lost.Store(true)
	}
	d.mu.Unlock()
	if first {
		d.Logger().Error("hoist: device lost", "device", d.Props.ID, "error", err)
	}
	return d.Err()
}

// Enter keeps the device open until Leave, or says why it cannot be used.
func (d *Device) Enter() error {
	d.entered.Add(1)
	err := d.Err()
	if err != nil {
		d.Leave()
	}
	return err
}

// Leave ends a successful Enter.
func (d *Device) Leave() {
	if d.entered.Add(-1) == 0 && d.Err() != nil {
		select {
		case d.left <- struct{}{}:
		default:
		}
	}
}

// Go runs f on a worker. The caller has entered the device, or acts for
// something that has.
func (d *Device) Go(f func()) {
	// The pool refuses work only once it is stopped, which follows the last Leave.
	_ = d.Workers.Go(f)
}

// CopyBytes is copy, shared among workers if there is much to do. The caller
// has entered the device, and the slices are of one length and do not overlap.
func (d *Device) CopyBytes(dst, src []byte) { d.Copier.Copy(dst, src, hostcopy.Cached) }

// Part is state that a higher layer keeps for each device.
type Part interface {
	// Close frees it. Nothing has entered the device by then.
	Close() error
}

// PartSlot names a Part. Parts close in the order of their slots.
type PartSlot int

// The slots.
const (
	StreamsPart PartSlot = iota
	BuildsPart
	PoolPart
	partSlots
)

// PartOf returns a part, which create makes at first use without calling the
// driver. One that is made after the device closed must hold nothing.
func PartOf[T Part](d *Device, slot PartSlot, create func(*Device) T) T {
	if part, ok := d.parts[slot].Load().(T); ok {
		return part
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.parts[slot].Load() == nil {
		d.parts[slot].Store(create(d))
	}
	return d.parts[slot].Load().(T)
}

// Refuse makes the device take no more work.
func (d *Device) Refuse() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closing = true
	d.failure.CompareAndSwap(nil, new(fmt.Errorf("%s: its engine is %w", d.Props.ID, devices.ErrClosed)))
}

// Drain, after Refuse, closes the streams and waits until all work has ended.
func (d *Device) Drain() {
	for _, t := range d.Timelines() {
		t.Stream.Shut()
	}
	for d.entered.Load() > 0 {
		<-d.left
	}
}

// Close frees everything. All of the engine's devices have been drained, since
// one's streams may use another's memory.
func (d *Device) Close() error {
	for slot := range d.parts {
		d.reaper.stop(d)
		if part, ok := d.parts[slot].Load().(Part); ok {
			d.Freed(part.Close())
		}
	}
	d.Workers.StopAndWait()
	d.Freed(d.Driver.Close())
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.leaked
}

// Freed takes the result of freeing something, for which nobody is waiting.
// Close reports the first failure. A lost device is expected to fail.
func (d *Device) Freed(err error) {
	if d.Check(err) == nil || d.lost.Load() {
		return
	}
	d.Logger().Warn("hoist: cannot free a resource", "device", d.Props.ID, "error", err)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.leaked == nil {
		d.leaked = fmt.Errorf("%s: %w", d.Props.ID, err)
	}
}
