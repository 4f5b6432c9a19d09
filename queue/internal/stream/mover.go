package stream

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program"
)

// These are generated from the Go kernel in internal/compiler/builtin.
var (
	//go:embed mover.spv
	moverSPIRV []byte
	//go:embed mover.ptx
	moverPTX []byte
)

// moveSize is that of a builtin.Move.
const moveSize = 24

// mover is the kernel that makes many small copies in one launch, on one device.
type mover struct {
	ready atomic.Pointer[program.Bound]
	// skip counts down the calls of get before a build starts. It is negative once one has.
	skip atomic.Int64
}

// moverRetry is how many leases go unmerged after a build that ran out of memory, before the next build.
const moverRetry = 1024

// get returns nil until the kernel is built, which the first call starts. The
// device frees the kernel when it closes.
func (m *mover) get(d *device.Device) *program.Bound {
	kernel := m.ready.Load()
	if kernel != nil || d.Traits.GoMemory {
		return kernel
	}
	startsBuild := m.skip.Add(-1) == -1
	if startsBuild && d.Enter() == nil {
		d.Go(func() { m.build(d) })
	}
	return nil
}

func (m *mover) build(d *device.Device) {
	defer d.Leave()
	kernel, err := program.RegistryOf(d).Builtin(d, "MoveMany", moverSPIRV, moverPTX)
	m.ready.Store(kernel)
	if errors.Is(err, devices.ErrOutOfMemory) {
		m.skip.Store(moverRetry)
	} else if err != nil && d.Err() == nil {
		d.Logger().Warn("hoist: small jobs will not be merged", "device", d.Props.ID, "error", err)
	}
}

// describeMoves writes moves to table, and makes l the launch of the mover that carries them out.
func describeMoves(l *driver.Launch, mover *program.Bound, table driver.Ptr, moves []move) {
	entries := table.Bytes(len(moves) * moveSize)[:0]
	for i := range moves {
		entries = binary.LittleEndian.AppendUint64(entries, uint64(moves[i].dst.Addr))
		entries = binary.LittleEndian.AppendUint64(entries, uint64(moves[i].src.Addr))
		entries = binary.LittleEndian.AppendUint64(entries, uint64(moves[i].n))
	}
	*l = driver.Launch{Kernel: mover.Native(), Args: l.Args, Spans: l.Spans}
	l.Groups = [3]uint32{uint32(len(moves)), 1, 1}
	l.Size = [3]uint32{uint32(mover.Preferred()), 1, 1}
	// A compiled kernel takes a slice as its address and its length.
	l.Args = binary.LittleEndian.AppendUint64(l.Args[:0], uint64(table.Addr))
	l.Args = binary.LittleEndian.AppendUint64(l.Args, uint64(len(moves)))
	l.Spans = append(l.Spans[:0], driver.Span{Ptr: table, Size: len(entries)})
}
