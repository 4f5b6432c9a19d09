package queue

import (
	"cmp"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// jobDevice is one of a job queue's devices.
type jobDevice struct {
	dev *device.Device
	// index is its place in the queue's list, by which the scheduler knows it.
	index           int
	config          sched.DeviceConfig
	regular, urgent *stream.Pool
}

// urgentStreams is how many streams of high priority a device's urgent jobs overlap on.
const urgentStreams = 2

func (q *JobQueue) addDevice(handle devices.Device) (*jobDevice, error) {
	fallback, isFallback := handle.(device.Fallback)
	if isFallback {
		handle = fallback.Device
	}
	dev, err := device.Of(handle)
	if err != nil {
		return nil, err
	}
	q.engine = cmp.Or(q.engine, dev.Engine)
	if dev.Engine != q.engine {
		return nil, fmt.Errorf("%w: a job queue's devices must be of one engine", devices.ErrBadArgument)
	}
	if q.devices.find(dev) != nil {
		return nil, fmt.Errorf("%w: %s is listed twice", devices.ErrBadArgument, dev.Props.ID)
	}
	d := &jobDevice{
		dev:   dev,
		index: len(q.devices),
		config: sched.DeviceConfig{
			Name: dev.Props.ID, Memory: memoryLimit(dev, q.opts.Memory), CPU: dev.Props.Type == devices.CPU, Fallback: isFallback,
		},
		regular: stream.NewPool(dev, stream.PoolOptions{Streams: regularStreams(dev, q.opts.Streams), Finished: q.leasesFinished, Clock: q.clock.read}),
		urgent:  stream.NewPool(dev, stream.PoolOptions{Streams: urgentStreams, HighPriority: true, Finished: q.leasesFinished, Clock: q.clock.read}),
	}
	q.devices = append(q.devices, d)
	return d, nil
}

func memoryLimit(dev *device.Device, asked int64) int64 {
	switch {
	case asked > 0:
		return min(asked, dev.Props.Memory)
	case dev.Props.Type == devices.Discrete:
		return dev.Props.Memory / 4 * 3
	}
	return dev.Props.Memory / 2
}

// regularStreams leaves hardware queues for the urgent streams. A kernel that
// shares a queue waits for those ahead of it there, whatever its priority.
func regularStreams(dev *device.Device, asked int) int {
	switch {
	case asked > 0:
		return asked
	case dev.Traits.Queues > 0:
		return max(1, min(defaultStreams, dev.Traits.Queues-urgentStreams))
	}
	return defaultStreams
}

// deviceList is a job queue's devices, best first.
type deviceList []*jobDevice

func (l deviceList) find(dev devices.Device) *jobDevice {
	for _, d := range l {
		if d.dev == dev {
			return d
		}
	}
	return nil
}

func (l deviceList) all() sched.DeviceSet { return ^sched.DeviceSet(0) >> (sched.MaxDevices - len(l)) }

func (l deviceList) healthy() bool {
	for _, d := range l {
		if d.dev.Err() != nil {
			return false
		}
	}
	return true
}
