package program

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program/internal/writes"
)

// writes reports whether parameter i must not be given a constant.
func (b *Bound) writes(i int) bool { return b.written != nil && b.written()[i] }

// checkAtomics refuses memory of a kind on which the atomics that the kernel makes through parameter i would fault.
func (b *Bound) checkAtomics(i int, kind driver.MemoryKind) error {
	if !b.dev.Traits.AtomicsFault[kind] || !b.atomic()[i] {
		return nil
	}
	remedy := "pass device memory"
	if kind == driver.SharedMemory {
		remedy += ", or see the option UnsafeSharedMigration"
	}
	return b.wrongArgument(i, fmt.Errorf("%w: the kernel uses the buffer atomically, which %s cannot do in the host's memory: %s",
		devices.ErrUnsupported, b.dev.Props.ID, remedy))
}

// setAccesses prepares b.written and b.atomic for a kernel that the device runs from img.
//
// A compiled Go kernel must be safe, so it counts as writing wherever its SPIR-V
// does not prove that it only reads. A foreign kernel is its author's to get
// right, so it counts as writing only where its SPIR-V shows that it does.
func (b *Bound) setAccesses(c *code, img *image, compiled bool) {
	// The functions keep these images, and not all of the program's code.
	candidates := []*image{img}
	if img.Format != images.SPIRV {
		candidates = c.images
	}
	findWrites := writes.Shown
	if compiled {
		findWrites = writes.Possible
	}
	b.written = sync.OnceValue(func() []bool { return b.byParam(searchSlots(candidates, b.Name, findWrites), compiled) })
	if slices.Contains(b.dev.Traits.AtomicsFault[:], true) {
		b.atomic = sync.OnceValue(func() []bool { return b.byParam(searchSlots(candidates, b.Name, writes.Atomic), false) })
	}
}

// byParam turns an answer for each slot into one for each parameter. Those with no answer get unknown.
func (b *Bound) byParam(bySlot []bool, unknown bool) []bool {
	answers := make([]bool, len(b.params))
	for i := range answers {
		// A compiled kernel's image has several slots for one Go value.
		offset := b.params[i].slot.Offset
		slot := slices.IndexFunc(b.slots, func(s driver.Slot) bool { return s.Offset == offset })
		if slot < len(bySlot) {
			answers[i] = bySlot[slot]
		} else {
			answers[i] = unknown
		}
	}
	return answers
}

// searchSlots applies find to the first SPIR-V that has the kernel. It returns nil if there is none.
func searchSlots(candidates []*image, kernel string, find func(spirv []byte, kernel string) ([]bool, bool)) []bool {
	for _, img := range candidates {
		if img.Format != images.SPIRV {
			continue
		}
		if found, ok := find(img.Data, kernel); ok {
			return found
		}
	}
	return nil
}
