package backend

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/report"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/interp"
)

type kernel struct {
	dev     *device
	code    *decode.Kernel
	slots   []driver.Slot
	globals []*interp.Region
}

func (k *kernel) Limits() driver.KernelLimits {
	return driver.KernelLimits{
		MaxItems: maxGroupItems, Subgroup: k.code.SubgroupSize, Multiple: k.code.SubgroupSize,
		MaxLocal: localMemory - k.code.GroupBytes,
	}
}

func (k *kernel) Resident(size [3]uint32, local int) (int, error) {
	return k.resident(size, local), nil
}

func (k *kernel) resident(size [3]uint32, local int) int {
	byItems := itemsPerUnit / int(size[0]*size[1]*size[2])
	byMemory := localPerUnit / max(1, local+k.code.GroupBytes)
	return computeUnits * min(groupsPerUnit, byItems, byMemory)
}

// prepare returns the command that runs l, of which it keeps nothing.
func (k *kernel) prepare(l *driver.Launch) (command func()) {
	faults, seq := l.Faults, l.Seq
	var started time.Time
	run := &interp.Launch{
		Kernel: k.code, Memory: &k.dev.memory, Globals: k.globals,
		Groups: l.Groups, Size: l.Size, Resident: k.resident(l.Size, 0),
		Reports: l.Checked, Stopped: func() error { return k.dev.stopped(started) },
	}
	if faults == nil {
		// Only the kernel that makes the copies of merged jobs has nobody to tell of a
		// fault. Like any copy, it may read what was never written, and is never stopped.
		run.Trusted = true
		run.Stopped = func() error { return nil }
	}
	args := bytes.Clone(l.Args)
	for _, slot := range k.slots {
		run.Args = append(run.Args, args[slot.Offset:][:slot.Size])
	}
	return func() {
		started = time.Now()
		guard.Run(run.Run, func(err error) {
			if err != nil && faults != nil && !hasFailedCheck(run) {
				faults.Fault(seq, fmt.Errorf("kernel %s: %w", k.code.Name, err))
			}
		})
	}
}

// hasFailedCheck reports whether the launch's command has a failed check to
// report. That came before any finding, may well be its cause, and must not be hidden by it.
func hasFailedCheck(l *interp.Launch) bool {
	if !l.Reports {
		return false
	}
	r, at := l.Memory.Find(binary.LittleEndian.Uint64(l.Args[len(l.Args)-1]))
	return report.IsCode(binary.LittleEndian.Uint32(r.Data[at+report.Code:]))
}
