package stream

import (
	"fmt"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hostcopy"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

// op is a kind of command.
type op uint8

const (
	// opNothing was refused or turned out empty, after it had got a number.
	opNothing op = iota
	opLaunch
	// opCopy copies n bytes from src to dst.
	opCopy
	// opUpload is opCopy from staging.
	opUpload
	// opDownload copies to staging, and its completion copies from there to dst.
	opDownload
	// opMerged is a small upload or download that exists only in a batch.
	opMerged
	// opFill repeats pattern over n bytes at dst.
	opFill
	opPrefetch
	opRecord
	opWait
	opReplay
	// opNative is a function that enqueues commands of its own.
	opNative
	// The host runs the rest.
	opCall
	// opHostNative is opNative on the CPU, where the function does the work itself.
	opHostNative
	opHostCopy
	// opRelay copies between two devices that cannot reach each other.
	opRelay
)

var opNames = [...]string{
	opNothing: "an empty command", opCopy: "a copy", opUpload: "an upload", opDownload: "a download",
	opFill: "a fill", opPrefetch: "a prefetch", opRecord: "an event", opWait: "a wait for an event",
	opReplay: "a graph", opCall: "a host function", opHostCopy: "a copy", opRelay: "a copy",
	opNative: "a native function", opHostNative: "a native function",
}

// command is work for a stream. Its op says which of the later fields it uses.
type command struct {
	op    op
	seq   uint64
	scope *scope
	// after lists other streams' commands that must finish first.
	after []device.Point

	kernel     *program.Bound
	launch     *driver.Launch
	dst, src   driver.Ptr
	n          int
	mode       hostcopy.Mode
	pattern    []byte
	staging    *pool.Block
	event      *Event
	replay     *replay
	relay      *relay
	call       func(prior error) error
	nativeFunc NativeFunc
	addresses  []uintptr
}

func (c *command) onHost() bool { return c.op >= opCall }

// failed names c in err.
func (c *command) failed(err error) error {
	if c.op == opLaunch {
		return launchFailed(c.kernel, err)
	}
	return &commandError{opNames[c.op], err}
}

func launchFailed(kernel *program.Bound, err error) error {
	return &commandError{"launch of kernel " + kernel.Name, err}
}

// commandError calls no method of its cause until it is asked to, since the cause may be a user's.
type commandError struct {
	what  string
	cause error
}

func (e *commandError) Error() string { return fmt.Sprintf("%s: %v", e.what, e.cause) }
func (e *commandError) Unwrap() error { return e.cause }

// draft is the reused memory of the command that is being put together.
type draft struct {
	access  pool.Access
	launch  program.Packer
	pattern []byte
	replay  replay
	// addresses are those of a native function's buffers. lentAddresses are those of the last that ran at once.
	addresses, lentAddresses []uintptr
	bufferTypes              pool.BufferTypes
}

// forget drops the draft's references to a graph and to buffers. On the CPU those
// are Go pointers, which would keep a closed buffer's memory.
func (d *draft) forget() {
	clear(d.launch.Spans)
	clear(d.launch.Buffers)
	d.replay.series = nil
}
