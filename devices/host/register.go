package host

import "github.com/hoist-gpu/hoist/internal/driver"

func (d *device) RegisterUnit() int { return 1 }

// Register has nothing to pin, since the CPU reaches all of the process's memory.
func (d *device) Register(data []byte, _ bool) (driver.Ptr, func() error, error) {
	return driver.GoPtr(data), func() error { return nil }, nil
}
