package driver

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// Handles are a stream's own objects in its driver, for other code that uses the same driver.
type Handles struct {
	// Driver is zero on a back end that has no such object.
	Driver, Context, Device, Stream uintptr
	// InOrder reports that commands on Stream follow one another without barriers.
	InOrder bool
}

// Lender is a Stream on which other code can enqueue commands.
type Lender interface {
	// Lend readies the stream and the calling thread for that code, whose commands
	// will follow all earlier ones. If it succeeds, TakeBack follows on the same
	// goroutine, and until then nothing is called but Idle and Counter.Reached.
	Lend() (Handles, error)
	// TakeBack makes later commands follow those of the other code, and undoes
	// what that has done to the thread. The loan has ended even if it fails.
	TakeBack() error
}

// Importer is a Device that can use device memory which other code has allocated.
type Importer interface {
	// Import checks that the size bytes at addr lie in one allocation that the
	// device can use. size is not zero. release follows the memory's last command.
	Import(addr uintptr, size int) (release func(), err error)
}

// Registrar is a Device that can pin memory which the process already has.
type Registrar interface {
	// RegisterUnit is the unit in which the driver tracks memory. No two
	// registrations on a back end may touch the same unit.
	RegisterUnit() int
	// Register makes pinned memory of data, which is not empty. The caller keeps
	// data alive until unregister, which follows the memory's last command.
	Register(data []byte, readOnly bool) (p Ptr, unregister func() error, err error)
}

// These are the refusals of Import and Register that back ends have in common.
var (
	ErrUnknownAddress = fmt.Errorf("%w: the driver has no allocation at that address", devices.ErrBadArgument)
	ErrHostAddress    = fmt.Errorf("%w: the address is in the host's memory, not the device's", devices.ErrBadArgument)
	ErrOtherDevice    = fmt.Errorf("%w: the memory belongs to another device", devices.ErrBadArgument)
	ErrAlreadyPinned  = fmt.Errorf("%w: the driver has already pinned some of that memory", devices.ErrBadArgument)
)

// CheckFits refuses size bytes at addr if they reach past end, where their allocation ends.
func CheckFits(addr uintptr, size int, end uintptr) error {
	if uintptr(size) > end-addr {
		return fmt.Errorf("%w: the allocation ends %d bytes after that address", devices.ErrBadArgument, end-addr)
	}
	return nil
}

// CannotPin explains a driver's failure to register memory.
func CannotPin(failure error) error {
	return fmt.Errorf("%w: the driver cannot pin this memory; some systems pin no mapped file, or none that is writable and shared: "+
		"use queue.Upload and queue.Download instead", failure)
}
