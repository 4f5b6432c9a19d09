package cuda

import (
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// hardwareQueues is how many connections to a GPU the driver has by default.
// It lends them to the streams that are busy, so an idle stream takes none.
const hardwareQueues = 8

// queue is a CUstream. Several streams may send their commands to one, and
// then take a single hardware queue between them. They need no lock for that,
// since the driver lets threads use a CUstream at the same time.
type queue struct {
	handle uintptr
	// users counts the open streams on it.
	users atomic.Int32
}

// queueFor returns the queue for a new stream, which must release it.
func queueFor(api *cu.Caller, o driver.StreamOptions) (*queue, error) {
	// Only streams with a counter share. Any other learns that its commands have
	// finished from Idle, which a busy neighbour could keep false for ever.
	if other, counts := o.SameQueueAs.(*countingStream); counts {
		other.queue.users.Add(1)
		return other.queue, nil
	}
	handle, err := createStream(api, o.HighPriority)
	if err != nil {
		return nil, err
	}
	q := &queue{handle: handle}
	q.users.Store(1)
	return q, nil
}

func createStream(api *cu.Caller, highPriority bool) (uintptr, error) {
	var handle uintptr
	if !highPriority {
		err := api.Do(&cu.Fn.StreamCreate, uintptr(unsafe.Pointer(&handle)), cu.StreamNonBlocking)
		return handle, err
	}
	// A device that has no priorities answers with zero, which is the default one.
	var least, greatest int32
	err := api.Do(&cu.Fn.CtxGetStreamPriorityRange, uintptr(unsafe.Pointer(&least)), uintptr(unsafe.Pointer(&greatest)))
	if err != nil {
		return 0, err
	}
	err = api.Do(&cu.Fn.StreamCreateWithPriority, uintptr(unsafe.Pointer(&handle)), cu.StreamNonBlocking, uintptr(greatest))
	return handle, err
}

// release destroys the CUstream if the caller was its last user.
func (q *queue) release(api *cu.Caller) error {
	remaining := q.users.Add(-1)
	if remaining > 0 {
		return nil
	}
	return api.Do(&cu.Fn.StreamDestroy, q.handle)
}
