package sched

import (
	"cmp"
	"fmt"
	"time"
)

// MaxDevices is the most that a scheduler can have.
const MaxDevices = 64

// DeviceSet has a bit for each device.
type DeviceSet uint64

// Only returns the set of one device.
func Only(index int) DeviceSet { return 1 << index }

// Has reports whether a device is in the set.
func (set DeviceSet) Has(index int) bool { return set&Only(index) != 0 }

// DeviceConfig describes a device.
type DeviceConfig struct {
	// Name appears in errors.
	Name string
	// Memory bounds what its running tasks hold, plus its resident data.
	Memory int64
	CPU    bool
	// Fallback has it take only the tasks that no other healthy device can run.
	Fallback bool
}

// roomKind names one of a device's two allowances of running tasks.
type roomKind uint8

const (
	regularRoom roomKind = iota
	// urgentRoom keeps urgent tasks from waiting for others to finish.
	urgentRoom
)

// room counts the running tasks of one kind on a device.
type room struct {
	// Some of those in flight wait for other tasks, and some of the rest were merged.
	inFlight, waiting, merged int
	// owners counts those that took a place of their own, and not a lent one. It leaves out those in merged.
	owners int
}

// device is the state of one device.
type device struct {
	DeviceConfig
	index uint8
	// cause says why it is down, if it is.
	cause    error
	rooms    [2]room
	finished int64
	pace     pace
	ledger
}

func (d *device) inFlight() int { return d.rooms[regularRoom].inFlight + d.rooms[urgentRoom].inFlight }

func (d *device) tally(t *Task, sign int) {
	d.tallyRun(&t.run, sign)
	if t.run.charge > 0 {
		d.ledger.tally(t, sign)
	}
}

// tallyRun leaves out the run's memory.
func (d *device) tallyRun(run *run, sign int) {
	r := &d.rooms[run.room]
	r.inFlight += sign
	switch {
	case run.waits:
		r.waiting += sign
	case run.merged:
		r.merged += sign
	}
	if !run.needed && (run.waits || !run.merged) {
		r.owners += sign
	}
	d.pace.tally(run, sign)
}

const (
	// mergedShare is how many merged tasks count as one, against the bound on those in flight.
	mergedShare = 32
	// At a pace above smallTask, merged tasks count in full. So many would take long to clear.
	smallTask = 250 * time.Microsecond
)

// load returns what counts against a bound on the tasks in flight, for one more from lane l.
func (d *device) load(l lane, granted exception) int {
	r := &d.rooms[l.room()]
	load := r.inFlight - r.waiting
	if d.pace.settled() <= smallTask {
		load -= r.merged - r.merged/mergedShare
	}
	if l.isNeeded() || granted == mayBorrow {
		return load
	}
	// A waiting task and the task that uses its place count as one. If they counted
	// as two, an ordinary task would need more free places than a needed one, and starve.
	return max(load, r.owners)
}

// noteStart is called before t is counted.
func (d *device) noteStart(t *Task, now time.Duration) {
	if d.pace.tasks == 0 {
		d.pace.resume(now)
	}
	if t.Memory > 0 {
		d.claims.pass()
	}
}

// devicePool is all of a scheduler's devices.
type devicePool struct {
	all []device
	// inFlight bounds each room.
	inFlight       int
	down, fallback DeviceSet
}

func newDevicePool(c Config) devicePool {
	p := devicePool{inFlight: c.InFlight}
	for i, config := range c.Devices {
		p.all = append(p.all, device{DeviceConfig: config, index: uint8(i), ledger: ledger{limit: config.Memory}})
		if config.Fallback {
			p.fallback |= Only(i)
		}
	}
	return p
}

// usable returns the devices that a task may be given, out of those that can run it.
func (p *devicePool) usable(can DeviceSet) DeviceSet {
	healthy := can &^ p.down
	return cmp.Or(healthy&^p.fallback, healthy)
}

// crowds reports whether tasks are being merged on any device, and whether one of those has room for a leader and many followers.
func (p *devicePool) crowds() (merging, roomy bool) {
	for i := range p.all {
		if d := &p.all[i]; d.rooms[regularRoom].merged >= mergeFrom {
			merging = true
			roomy = roomy || d.load(normalLane, noException)+1 < p.inFlight
		}
	}
	return merging, roomy
}

// noneLeft is the error for a task all of whose devices are down.
func (p *devicePool) noneLeft(can DeviceSet) error {
	var cause error
	for i := range p.all {
		if can.Has(i) && cause == nil {
			cause = p.all[i].cause
		}
	}
	return fmt.Errorf("no device is left for the job: %w", cause)
}

// writeOffOverdue leaves the CPU alone, since a function that runs for long is work for the CPU.
func (p *devicePool) writeOffOverdue(now time.Duration) {
	for i := range p.all {
		if d := &p.all[i]; !d.CPU {
			d.pace.writeOffIfOverdue(now)
		}
	}
}

// noteFinish is called after t has stopped being counted.
func (p *devicePool) noteFinish(t *Task, now time.Duration) {
	d := &p.all[t.run.device]
	d.finished++
	if t.run.epoch != d.pace.epoch {
		return
	}
	took := d.pace.measure(now, d.CPU)
	for i := range p.all {
		if other := &p.all[i]; other != d && other.inFlight() == 0 {
			other.pace.rest(took)
		}
	}
}
