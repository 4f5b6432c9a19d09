//go:build !linux

package host

import (
	"math"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// limits knows of none but the size of the machine's memory.
type limits struct{}

func systemLimits() limits { return limits{} }

func (limits) capacity() int64 { return math.MaxInt64 }
func (limits) room() int64     { return math.MaxInt64 }

func (limits) alloc(size int, memory int64) (driver.Ptr, error) {
	if err := reserve(size, memory); err != nil {
		return driver.Ptr{}, err
	}
	return fromHeap(size), nil
}

func (limits) free(_ driver.Ptr, size int) error {
	unreserve(size)
	return nil
}
