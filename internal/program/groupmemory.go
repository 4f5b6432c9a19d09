package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// passedMemory is the local memory that each launch provides for a compiled kernel's variables.
type passedMemory struct {
	// at is where the arguments have the first of sizes, each in 8 bytes.
	at    int
	sizes []int
	// total is what they take of the local memory that the driver has for arguments.
	total int
}

// passedSlots returns how an image of the given format takes variables of those sizes.
func passedSlots(sizes []int, format images.Format, at int) (passedMemory, []driver.Slot) {
	m := passedMemory{at: at, sizes: sizes}
	if len(sizes) == 0 {
		return m, nil
	}
	for _, size := range sizes {
		m.total += roundUp(size, manifest.PassedAlign)
	}
	m.total = roundUp(m.total, driver.LocalAlign)
	kind := driver.LocalSlot
	if format != images.SPIRV {
		kind, m.sizes = driver.ExternSlot, []int{m.total}
	}
	var slots []driver.Slot
	for i := range m.sizes {
		slots = append(slots, driver.Slot{Kind: kind, Offset: at + 8*i, Size: 8})
	}
	return m, slots
}

func roundUp(n, multiple int) int { return (n + multiple - 1) &^ (multiple - 1) }

func (b *Bound) putPassed(args []byte) {
	for i, size := range b.passed.sizes {
		binary.LittleEndian.PutUint64(args[b.passed.at+8*i:], uint64(size))
	}
}

// reservePassed takes the variables out of the local memory that is left for a launch's own arguments.
func (b *Bound) reservePassed(k *manifest.Kernel) error {
	if b.passed.total == 0 {
		return nil
	}
	if over := b.passed.total - b.Limits.MaxLocal; over > 0 {
		// The device has enough, but its driver keeps some for itself.
		return tooLittleGroupMemory(b.dev, b.Name, k.GroupMemory, k.GroupMemory-over)
	}
	b.Limits.MaxLocal -= b.passed.total
	return nil
}

// checkGroupMemory says if d has too little for the variables of a compiled kernel. It builds nothing.
func (c *code) checkGroupMemory(d *device.Device, name string) error {
	f := c.funcs[name]
	if f == nil || f.compiled == nil || runsGo(d) || f.compiled.GroupMemory <= d.Props.LocalMemory {
		return nil
	}
	return tooLittleGroupMemory(d, name, f.compiled.GroupMemory, d.Props.LocalMemory)
}

// checkAllGroupMemory is checkGroupMemory for every kernel.
func (c *code) checkAllGroupMemory(d *device.Device) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.funcs)) {
		errs = append(errs, c.checkGroupMemory(d, name))
	}
	return errors.Join(errs...)
}

// holdsAllGroupMemory is checkAllGroupMemory for a job's placement, which must not allocate.
func (c *code) holdsAllGroupMemory(d *device.Device) bool {
	return runsGo(d) || c.groupMemory <= d.Props.LocalMemory
}

func tooLittleGroupMemory(d *device.Device, kernel string, needs, has int) error {
	return fmt.Errorf("%w: the variables of kernel %s take %d bytes of a group's memory, and %s has %d for them",
		devices.ErrUnsupported, kernel, needs, d.Props.ID, has)
}

// hasSoundPassed reports whether the manifest's sizes of the variables agree with one another.
func (f *goFunc) hasSoundPassed() bool {
	left := f.compiled.GroupMemory
	for _, size := range f.compiled.Passed {
		if size < 1 || size > left {
			return false
		}
		left -= size
	}
	return len(f.compiled.Passed) == 0 || len(f.parts) <= maxParts
}
