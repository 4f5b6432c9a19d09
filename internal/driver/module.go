package driver

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/images"
)

// Build asks for images to be built and linked with one another.
type Build struct {
	Images []*images.Image
	// Options are the user's, in addition to each image's own.
	Options string
	// Constants holds the values of specialization constants, by ID.
	Constants map[uint32][]byte
	// Native, if set, is what NativeModule.Native returned for an equal Build.
	Native [][]byte
}

// Module is the result of a Build. Its methods are called concurrently.
type Module interface {
	// Kernel prepares a kernel of Build.Images[image]. It is called once for each.
	Kernel(image int, name string, slots []Slot) (Kernel, error)
	// Global finds a variable of Build.Images[image].
	Global(image int, name string) (Span, error)
	// Function returns the device address of a function of Build.Images[image].
	Function(image int, name string) (uint64, error)
	// Close frees the module and its kernels.
	Close() error
}

// NativeBuilder is a Device whose modules are NativeModules, worth keeping on disk.
type NativeBuilder interface {
	// Fingerprint covers all that decides the result of b besides the images'
	// data and the constants: the device, the driver and the final options.
	Fingerprint(b *Build) string
}

// NativeModule is a Module that can be saved.
type NativeModule interface {
	// Native returns one binary for each image.
	Native() ([][]byte, error)
}

// PartialModule is a Module that builds even if its device cannot run some of its kernels.
type PartialModule interface {
	// Refusal says why the device cannot run one of the kernels, or is nil if it can run all.
	Refusal() error
}

// Kernel is a kernel that is ready to launch. Its methods are called concurrently.
type Kernel interface {
	Limits() KernelLimits
	// Resident returns how many groups of the given size, each with that many
	// more bytes of local memory, the device runs at the same time.
	Resident(size [3]uint32, local int) (int, error)
}

// KernelLimits is what a device's compiler made of a kernel.
type KernelLimits struct {
	// MaxItems bounds the items of a group.
	MaxItems int
	// Subgroup is the number of items that run in lock step.
	Subgroup int
	// Multiple is what a group's size had best be a multiple of.
	Multiple int
	// Required is the only group size that works, or zeros.
	Required [3]int
	// MaxLocal bounds the local memory that a launch adds to the kernel's own,
	// each argument rounded up to LocalAlign.
	MaxLocal int
}

// LocalAlign suits every type that local memory can hold.
const LocalAlign = 128

// GoRunner is a Device that runs Go functions.
type GoRunner interface {
	GoKernel(name string, f GoFunc) Kernel
}

// GoFunc binds a Go kernel to the arguments of l. The result runs the group
// that g then describes. Each worker binds for itself.
type GoFunc func(l *Launch, g *Group) func()

// Group is the work-group that a Go kernel is running.
type Group struct {
	ID, Count, Size [3]int
	// Kept is memory that one group leaves to the next. The CPU hands it on to later launches too.
	Kept []any
	// Failed, if not nil, is set once a group of the launch has panicked.
	Failed *atomic.Bool
}
