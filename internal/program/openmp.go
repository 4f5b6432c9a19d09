package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

const programDataName = "__omp_spirv_program_data"

// programData is what OpenMP's device runtime reads. Older runtimes have only
// the first part of it.
type programData struct {
	Initialized, Devices, Device int32
	EUs, ThreadsPerEU            uint32
	_                            uint32
	HeapStart, HeapEnd           uint64
	DeviceType                   int32 // zero is a GPU
	_                            uint32
	HeapPool                     uint64
	ThreadLimit                  int32
	_                            uint32
}

// heapFieldsEnd is the size of the shortest block that can tell of a heap.
const heapFieldsEnd = int(unsafe.Offsetof(programData{}.DeviceType))

// fillProgramData writes the block of each image that has one.
func (b *build) fillProgramData(all []*images.Image) error {
	for i, img := range all {
		at := slices.IndexFunc(img.Globals, func(g images.Global) bool { return g.Name == programDataName })
		if at < 0 {
			continue
		}
		if err := b.fillOne(i, img.Globals[at].Size); err != nil {
			return fmt.Errorf("filling %s: %w", programDataName, err)
		}
	}
	return nil
}

// fillOne writes no more than the image declares, since a driver may round the size up.
func (b *build) fillOne(image, declared int) error {
	d := b.owner.dev
	target, err := b.module.Global(image, programDataName)
	if target.Size = min(target.Size, declared); err != nil || target.Size == 0 {
		return err
	}
	data := programData{
		Initialized: 1, Devices: int32(d.Engine.Devices), Device: int32(d.Index),
		EUs: uint32(d.Traits.EUs), ThreadsPerEU: uint32(d.Traits.ThreadsPerEU),
		ThreadLimit: int32(min(d.Engine.Limits.Threads.Load(), math.MaxInt32)),
	}
	// The heap has no allocator that two blocks could share, so the first gets it.
	if size := d.Config.HeapSize; size > 0 && b.heap == nil && target.Size >= heapFieldsEnd {
		if b.heap, err = pool.Of(d).Get(driver.DeviceMemory, size, nil); err != nil {
			return err
		}
		data.HeapStart = uint64(b.heap.Ptr.Addr)
		data.HeapEnd = data.HeapStart + uint64(size)
	}
	size := binary.Size(data)
	staging, err := pool.Of(d).Get(driver.PinnedMemory, size, nil)
	if err != nil {
		return err
	}
	defer staging.Put()
	if _, err := binary.Encode(staging.Ptr.Bytes(size), binary.LittleEndian, data); err != nil {
		return err
	}
	// Only a device that runs Go needs an observer, and it builds no images.
	stream, err := d.Driver.NewStream(driver.StreamOptions{})
	if err != nil {
		return err
	}
	return errors.Join(stream.Copy(target.Ptr, staging.Ptr, min(size, target.Size)), stream.Close())
}
