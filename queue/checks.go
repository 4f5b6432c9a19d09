package queue

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

const (
	codeSize = 4
	// codeRing is more than the commands that are issued and unfinished.
	codeRing = 2 * window
)

// checks is where a stream's compiled Go kernels report failures. Each command
// has a word of pinned memory, which a kernel writes only if it fails, and
// which is read when the command has finished.
type checks struct {
	// last is the last command that has a word. Storing it publishes codes and scopes.
	last   atomic.Uint64
	codes  *pool.Block
	scopes *[codeRing]*scope
	// relay is for native graphs, whose arguments are the same in every
	// replay. Commands after each replay pass its contents on.
	relay *pool.Block
	// read is the last command whose word was read. polling guards it.
	read uint64
}

// wordLocked returns the word of the command numbered seq, which is about to be issued.
func (s *stream) wordLocked(seq uint64, owner *scope) (driver.Ptr, error) {
	k := &s.checks
	if k.codes == nil {
		codes, err := pool.Of(s.dev).Get(driver.PinnedMemory, codeRing*codeSize, nil)
		if err != nil {
			return driver.Ptr{}, err
		}
		clear(codes.Ptr.Bytes(codeRing * codeSize))
		k.codes, k.scopes = codes, new([codeRing]*scope)
	}
	k.scopes[seq%codeRing] = owner
	k.last.Store(seq)
	return k.word(seq), nil
}

func (k *checks) word(seq uint64) driver.Ptr { return k.codes.Ptr.Add(int(seq%codeRing) * codeSize) }

// armLocked has l report to the word of its command.
func (s *stream) armLocked(l *driver.Launch) error {
	if !l.Checked {
		return nil
	}
	word, err := s.wordLocked(l.Seq, l.Faults.(*scope))
	l.ReportTo(word)
	return err
}

// launchLocked sends a plain launch.
func (s *stream) launchLocked(l *driver.Launch) error {
	if err := s.armLocked(l); err != nil {
		return err
	}
	return s.native.Launch(l)
}

// replayCheckedLocked is launchGraphLocked for a graph with checked launches.
func (s *stream) replayCheckedLocked(c *command) (bool, error) {
	k := &s.checks
	word, err := s.wordLocked(c.seq, c.scope)
	if err == nil && k.relay == nil {
		k.relay, err = pool.Of(s.dev).Get(driver.DeviceMemory, codeSize, nil)
	}
	if err == nil {
		err = s.native.Fill(k.relay.Ptr, noCode[:], codeSize)
	}
	if err != nil || !s.launchGraphLocked(c.series, c.seq) {
		return false, err
	}
	return true, s.native.Copy(word, k.relay.Ptr, codeSize)
}

var noCode [codeSize]byte

// relayed returns step i of a series as a native graph must hold it.
func (s *stream) relayed(of *series, i int) *driver.Step {
	if of.owner == nil || !of.steps[i].Launch.Checked {
		return &of.steps[i]
	}
	s.step.CopyFrom(&of.steps[i])
	s.step.Launch.ReportTo(s.checks.relay.Ptr)
	return &s.step
}

// readCodesLocked turns the failures of finished commands into faults. The caller holds s.polling.
func (s *stream) readCodesLocked(upTo uint64) {
	k := &s.checks
	for seq := max(k.read, s.Completed.Load()) + 1; seq <= min(upTo, k.last.Load()); seq++ {
		scope := k.scopes[seq%codeRing]
		if k.read = seq; scope == nil {
			continue
		}
		if k.scopes[seq%codeRing] = nil; s.dev.Lost() != nil {
			continue
		}
		word := k.word(seq).Bytes(codeSize)
		if code := binary.LittleEndian.Uint32(word); code != 0 {
			clear(word)
			scope.Fault(seq, s.dev.Engine.Checks.Failure(code))
		}
	}
}

func (k *checks) free() {
	for _, b := range []*pool.Block{k.codes, k.relay} {
		if b != nil {
			b.Put()
		}
	}
}
