package program

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/fusing"
	"github.com/hoist-gpu/hoist/internal/program/internal/writes"
)

// fusion is the state of a kernel's fused entry on one device. It refers to no
// image, so a closed program keeps none through it.
type fusion struct {
	ready atomic.Pointer[Fused]
	// skip counts down the calls of Fused before a build starts. It is negative once one has.
	skip atomic.Int64
}

// fusedRetry is how many calls of Fused follow a build that ran out of memory, before the next build.
const fusedRetry = 1 << 14

// offerFusion lets a compiled kernel fuse, if the device runs it from the file that has its fused entry.
func (b *Bound) offerFusion(c *code, f *goFunc, img *image) {
	if f.compiled.Fused && !f.compiled.Prints && img.file == c.generated && !b.dev.Traits.NoFusing {
		b.fusion = new(fusion)
	}
}

func (b *Bound) startFusedBuild() {
	if b.fusion.skip.Add(-1) != -1 {
		return
	}
	c, err := b.program.enter(b.dev)
	if err != nil {
		return // Nothing will be launched any more.
	}
	b.dev.Go(func() {
		defer b.dev.Leave()
		f, err := b.buildFused(c)
		b.fusion.ready.Store(f)
		if errors.Is(err, devices.ErrOutOfMemory) {
			b.fusion.skip.Store(fusedRetry)
		} else if err != nil && b.Err() == nil {
			b.dev.Logger().Warn("hoist: launches of a kernel will not be fused", "kernel", b.Name, "device", b.dev.Props.ID, "error", err)
		}
	})
}

// buildFused adds the entry's module to the program's builds. The caller has entered the device.
func (b *Bound) buildFused(c *code) (*Fused, error) {
	f, slots := b.layOutFused()
	img, err := fusedImage(c.plan(b.dev).kernels[b.Name].image, b.Name, slots)
	if err != nil {
		return nil, err
	}
	build, err := b.program.built(c, b.dev, &unit{images: []*image{img}})
	if err != nil {
		return nil, err
	}
	defer build.drop()
	f.native, err = build.kernel(0, b.Name+fusing.Suffix, slots)
	if err != nil {
		return nil, err
	}
	limits := f.native.Limits()
	f.maxItems = limits.MaxItems
	f.maxLocal = limits.MaxLocal - b.passed.total
	f.lower = f.maxItems < b.Limits.MaxItems || f.maxLocal < b.Limits.MaxLocal
	f.written = b.writtenSpans(c)
	return f, nil
}

// layOutFused returns an entry that lacks what only its build tells, and the slots of its parameters.
func (b *Bound) layOutFused() (*Fused, []driver.Slot) {
	f := &Fused{ownBytes: b.passed.at, passed: b.passed.sizes, maxGroups: b.dev.Props.MaxGroups}
	words := f.ownBytes / fusing.Word
	if b.checked {
		words++
	}
	f.rowSize = fusing.RowSize(words)
	slots := []driver.Slot{{Kind: driver.PointerSlot, Offset: fusing.TableAt, Size: 8}, {Kind: driver.ValueSlot, Offset: fusing.ShiftAt, Size: 4}}
	for _, s := range b.slots {
		if s.Kind != driver.LocalSlot && s.Kind != driver.ExternSlot {
			continue
		}
		if s.Offset < f.ownBytes {
			f.locals = append(f.locals, s.Offset)
		}
		s.Offset = len(slots) * fusing.Word
		slots = append(slots, s)
	}
	return f, slots
}

// fusedImage unpacks and checks the fused entry of a kernel that a device runs from plain.
func fusedImage(plain *image, kernel string, slots []driver.Slot) (*image, error) {
	data, err := fusing.Extract(plain.file.data, kernel, string(plain.Format))
	if err != nil {
		return nil, err
	}
	parsed, err := images.Parse(data)
	if err != nil {
		return nil, err
	}
	img := parsed.Images[0]
	if img.Format != plain.Format || len(img.Kernels) != 1 || !declares(img.Kernels[0].Params, slots) {
		return nil, fmt.Errorf("%w: the fused entry does not suit its kernel: run hoist gen again", devices.ErrBadImage)
	}
	img.CompileOptions = plain.CompileOptions
	img.LinkOptions = plain.LinkOptions
	return &image{Image: img, file: &file{digest: sha256.Sum256(data)}}, nil
}

// writtenSpans reports, for each span of a launch, whether the kernel may write to it or use it atomically.
func (b *Bound) writtenSpans(c *code) (spans []bool) {
	own := slices.DeleteFunc(slices.Clone(c.images), func(img *image) bool { return img.file != c.generated })
	written := b.byParam(searchSlots(own, b.Name, writes.Possible), true)
	atomically := b.byParam(searchSlots(own, b.Name, writes.Atomic), true)
	for i := range b.params {
		if b.params[i].slot.Kind == driver.PointerSlot {
			spans = append(spans, written[i] || atomically[i])
		}
	}
	return spans
}
