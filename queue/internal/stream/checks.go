package stream

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

const (
	codeSize = 4
	// codeRing is more than the commands that can be sent and unfinished.
	codeRing = 2 * window
)

// checks is where a stream's compiled Go kernels report failed checks. Each
// command has a word of pinned memory. A kernel writes a code there only if it
// fails, and the word is read when the command has finished.
type checks struct {
	// last is the last command that has a word. Storing it publishes words and scopes.
	last   atomic.Uint64
	words  *pool.Block
	scopes *[codeRing]*scope
	// graphWord takes the codes of native graphs, whose arguments are the same
	// in every replay. A copy after each replay passes it on to the command's word.
	graphWord *pool.Block
	// read is the last command whose word was read. progress.polling guards it.
	read uint64
}

// reserve returns the word of the command numbered seq, which is about to be sent.
func (k *checks) reserve(d *device.Device, seq uint64, owner *scope) (driver.Ptr, error) {
	if k.words == nil {
		words, err := pool.Of(d).Get(driver.PinnedMemory, codeRing*codeSize, nil)
		if err != nil {
			return driver.Ptr{}, err
		}
		clear(words.Ptr.Bytes(codeRing * codeSize))
		k.words = words
		k.scopes = new([codeRing]*scope)
	}
	k.scopes[seq%codeRing] = owner
	k.last.Store(seq)
	return k.word(seq), nil
}

func (k *checks) word(seq uint64) driver.Ptr { return k.words.Ptr.Add(int(seq%codeRing) * codeSize) }

// arm has a checked launch report to the word of its command.
func (k *checks) arm(d *device.Device, l *driver.Launch) error {
	word, err := k.reserve(d, l.Seq, l.Faults.(*scope))
	l.ReportTo(word)
	return err
}

// reserveGraphWord returns the word that native graphs report to.
func (k *checks) reserveGraphWord(d *device.Device) (_ driver.Ptr, err error) {
	if k.graphWord == nil {
		k.graphWord, err = pool.Of(d).Get(driver.DeviceMemory, codeSize, nil)
		if err != nil {
			return driver.Ptr{}, err
		}
	}
	return k.graphWord.Ptr, nil
}

// collect turns the codes of the commands up to upTo, which have run, into faults.
func (k *checks) collect(s *Stream, upTo uint64) {
	last := min(upTo, k.last.Load())
	for seq := max(k.read, s.Completed.Load()) + 1; seq <= last; seq++ {
		k.read = seq
		owner := k.scopes[seq%codeRing]
		k.scopes[seq%codeRing] = nil
		if owner == nil || s.dev.Lost() != nil {
			continue
		}
		word := k.word(seq).Bytes(codeSize)
		if code := binary.LittleEndian.Uint32(word); code != 0 {
			clear(word)
			owner.Fault(seq, s.dev.Engine.Checks.Failure(code))
		}
	}
}

func (k *checks) free() {
	for _, b := range []*pool.Block{k.words, k.graphWord} {
		if b != nil {
			b.Put()
		}
	}
}
