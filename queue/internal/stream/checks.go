package stream

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/report"
)

// recordRing is more than the commands that can be sent and unfinished.
const recordRing = 2 * window

// checks is where a stream's compiled Go kernels report failed checks. Each
// command has a record of pinned memory. A kernel writes there only if it
// fails, and the record is read when the command has finished.
type checks struct {
	// last is the last command that has a record. Storing it publishes records and scopes.
	last    atomic.Uint64
	records *pool.Block
	scopes  *[recordRing]*scope
	// open is the code of a record that no check has failed in.
	open uint32
	// graphRecord takes the failures of native graphs, whose arguments are the same
	// in every replay. A copy after each replay passes it on to the command's record.
	graphRecord *pool.Block
	// read is the last command whose record was read. progress.polling guards it.
	read uint64
	logs logs
}

// reserve returns the record of the command numbered seq, which is about to be sent.
func (k *checks) reserve(d *device.Device, seq uint64, owner *scope) (driver.Ptr, error) {
	if k.records == nil {
		records, err := pool.Of(d).Get(driver.PinnedMemory, recordRing*report.Size, nil)
		if err != nil {
			return driver.Ptr{}, err
		}
		k.open = report.Open
		if d.Traits.AtomicsFault[driver.PinnedMemory] {
			k.open = report.OpenWithoutAtomics
		}
		for record := range slices.Chunk(records.Ptr.Bytes(recordRing*report.Size), report.Size) {
			k.reopen(record)
		}
		k.records = records
		k.scopes = new([recordRing]*scope)
	}
	k.scopes[seq%recordRing] = owner
	// Fusing sends the launches of a batch out of their order.
	k.last.Store(max(seq, k.last.Load()))
	return k.record(seq), nil
}

func (k *checks) record(seq uint64) driver.Ptr {
	return k.records.Ptr.Add(int(seq%recordRing) * report.Size)
}

// arm has a checked launch report to the record of its command.
func (k *checks) arm(d *device.Device, l *driver.Launch) error {
	record, err := k.reserve(d, l.Seq, l.Faults.(*scope))
	l.ReportTo(record)
	return err
}

// reserveGraphRecord returns the record that native graphs report to.
func (k *checks) reserveGraphRecord(d *device.Device) (_ driver.Ptr, err error) {
	if k.graphRecord == nil {
		k.graphRecord, err = pool.Of(d).Get(driver.DeviceMemory, report.Size, nil)
		if err != nil {
			return driver.Ptr{}, err
		}
	}
	return k.graphRecord.Ptr, nil
}

// collect turns the records of the commands up to upTo, which have run, into faults.
func (k *checks) collect(s *Stream, upTo uint64) {
	last := min(upTo, k.last.Load())
	for seq := max(k.read, s.Completed.Load()) + 1; seq <= last; seq++ {
		k.read = seq
		owner := k.scopes[seq%recordRing]
		k.scopes[seq%recordRing] = nil
		if owner == nil || s.dev.Lost() != nil {
			continue
		}
		k.logs.collect(seq)
		record := k.record(seq).Bytes(report.Size)
		code := binary.LittleEndian.Uint32(record[report.Code:])
		if code == k.open {
			continue
		}
		if report.IsCode(code) {
			owner.Fault(seq, s.dev.Engine.Checks.Failure(report.Read(record)))
		}
		k.reopen(record)
	}
}

func (k *checks) reopen(record []byte) {
	clear(record)
	binary.LittleEndian.PutUint32(record[report.Code:], k.open)
}

func (k *checks) free() {
	k.logs.free()
	for _, b := range []*pool.Block{k.records, k.graphRecord} {
		if b != nil {
			b.Put()
		}
	}
}
