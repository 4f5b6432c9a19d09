package levelzero

import (
	"errors"
	"math"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Timeouts of a host wait.
const (
	noWait  = 0
	forever = math.MaxUint
)

// hangCheckAfter is how long work may be unfinished before the device is asked
// whether it is lost. Intel's driver looks for a hang only inside a single wait
// that has lasted this long, so polls alone would report NOT_READY for ever.
const hangCheckAfter = 500 * time.Millisecond

var epoch = time.Now()

// waiter makes the host waits on one event or list, one at a time.
type waiter struct {
	block ffi.Block
	// checkAt counts from epoch. It is zero unless the last wait timed out.
	checkAt time.Duration
}

func (w *waiter) await(d *device, p *ffi.Proc, args ...uintptr) (bool, error) {
	result := d.api.CallWith(&w.block, p, args...)
	if result != ze.NotReady {
		w.checkAt = 0
		return result == ze.Success, result.Err(p)
	}
	switch now := time.Since(epoch); {
	case w.checkAt == 0:
		w.checkAt = now + hangCheckAfter
	case now >= w.checkAt:
		w.checkAt = now + hangCheckAfter
		// Any other failure means that the driver cannot tell.
		if status := d.api.CallWith(&w.block, &ze.Fn.DeviceGetStatus, d.handle); status == ze.ErrorDeviceLost {
			return false, status.Err(&ze.Fn.DeviceGetStatus)
		}
	}
	return false, nil
}

// persist repeats a blocking wait a few times if it fails for a reason that
// may pass, such as a lack of memory: what follows it frees what is waited for.
func persist(wait func(timeout uintptr) (bool, error)) (err error) {
	for range 4 {
		if _, err = wait(forever); err == nil || errors.Is(err, devices.ErrDeviceLost) {
			break
		}
	}
	return err
}
