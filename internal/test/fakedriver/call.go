package fakedriver

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
)

// Call is a kind of call to the driver. Its value is CUDA's name for it, which
// is what errors and the engine's trace show.
type Call string

// The kinds of call. Reading a counter is none, as on a real GPU.
const (
	AnyCall     Call = ""
	Alloc       Call = "cuMemAlloc"
	Free        Call = "cuMemFree"
	FreeMemory  Call = "cuMemGetInfo"
	Build       Call = "cuModuleLoadDataEx"
	FindKernel  Call = "cuModuleGetFunction"
	FindGlobal  Call = "cuModuleGetGlobal"
	CloseModule Call = "cuModuleUnload"
	NewStream   Call = "cuStreamCreate"
	Launch      Call = "cuLaunchKernelEx"
	Copy        Call = "cuMemcpyAsync"
	Fill        Call = "cuMemsetAsync"
	Prefetch    Call = "cuMemPrefetchAsync"
	Signal      Call = "cuStreamWriteValue64"
	Record      Call = "cuEventRecord"
	Wait        Call = "cuStreamWaitEvent"
	QueryStream Call = "cuStreamQuery"
	CloseStream Call = "cuStreamDestroy"
	NewEvent    Call = "cuEventCreate"
	QueryEvent  Call = "cuEventQuery"
	EventTime   Call = "cuEventElapsedTime"
	CloseEvent  Call = "cuEventDestroy"
	NewGraph    Call = "cuGraphInstantiate"
	UpdateGraph Call = "cuGraphExecKernelNodeSetParams"
	LaunchGraph Call = "cuGraphLaunch"
	CloseGraph  Call = "cuGraphExecDestroy"
	Lend        Call = "cuCtxSetCurrent"
	TakeBack    Call = "cuStreamIsCapturing"
	Import      Call = "cuPointerGetAttributes"
	Register    Call = "cuMemHostRegister"
	Unregister  Call = "cuMemHostUnregister"

	// discover is only traced.
	discover Call = "cuDeviceGet"
)

// Calls returns how many calls of a kind have begun, failed ones included.
func (g *GPU) Calls(call Call) int {
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	return g.calls[call]
}

// Fail makes the nth call of a kind from now, counted from 1, do nothing and
// return a [devices.DriverError] of the given kind, which may be nil. If that
// is [devices.ErrDeviceLost], the GPU is lost. A call that closes or frees
// something still does so, since nobody could try again.
func (g *GPU) Fail(call Call, nth int, kind error) {
	g.change(func() {
		at := g.calls[call] + nth
		g.failures = append(g.failures, &failure{call: call, first: at, last: at, result: resultOf(kind)})
	})
}

// FailAll is Fail for every call of a kind until stop, which may be called again.
func (g *GPU) FailAll(call Call, kind error) (stop func()) {
	f := &failure{call: call, last: math.MaxInt, result: resultOf(kind)}
	g.change(func() { g.failures = append(g.failures, f) })
	return g.releaser(func() { f.last = 0 })
}

// StallCalls blocks the callers of a kind of call, such as Build, until
// release, which may be called again. [GPU.Calls] counts those that wait.
func (g *GPU) StallCalls(call Call) (release func()) {
	g.change(func() { g.stalledCalls[call]++ })
	return g.releaser(func() { g.stalledCalls[call]-- })
}

// failure is for the calls of one kind whose numbers are from first to last.
type failure struct {
	call        Call
	first, last int
	result      result
}

// result is a status of the driver other than success.
type result struct {
	code uint32
	name string
	kind error
}

var (
	invalidValue   = result{1, "CUDA_ERROR_INVALID_VALUE", devices.ErrBadArgument}
	outOfMemory    = result{2, "CUDA_ERROR_OUT_OF_MEMORY", devices.ErrOutOfMemory}
	notFound       = result{500, "CUDA_ERROR_NOT_FOUND", devices.ErrNotFound}
	illegalAddress = result{700, "CUDA_ERROR_ILLEGAL_ADDRESS", devices.ErrDeviceLost}
	launchFailed   = result{719, "CUDA_ERROR_LAUNCH_FAILED", devices.ErrDeviceLost}
)

func resultOf(kind error) result {
	for _, r := range []result{invalidValue, outOfMemory, notFound, launchFailed} {
		if errors.Is(kind, r.kind) {
			return r
		}
	}
	return result{999, "CUDA_ERROR_UNKNOWN", kind}
}

func (r result) of(call Call) error {
	return &devices.DriverError{Call: string(call), Code: r.code, Name: r.name, Kind: r.kind}
}

// call makes a call whose effect is f, which runs under the mutex unless the call fails first.
func (d *device) call(call Call, f func() error) error {
	d.gpu.driver.mu.Lock()
	err := d.beginLocked(call)
	if err == nil {
		err = f()
	}
	d.gpu.driver.mu.Unlock()
	d.log(call, err)
	return err
}

// closingCall is call for one that has its effect even if it fails.
func (d *device) closingCall(call Call, f func()) error {
	d.gpu.driver.mu.Lock()
	err := d.beginLocked(call)
	f()
	d.gpu.driver.mu.Unlock()
	d.log(call, err)
	return err
}

// beginLocked counts a call, and returns the failure that is due, if any.
func (d *device) beginLocked(call Call) error {
	g := d.gpu
	if d.closed {
		g.driver.violateLocked("%s was called on a closed device", call)
	}
	g.calls[call]++
	g.calls[AnyCall]++
	due := g.dueFailureLocked(call)
	for g.stalledCalls[call]+g.stalledCalls[AnyCall] > 0 {
		g.driver.changed.Wait()
	}
	if due != nil && errors.Is(due.kind, devices.ErrDeviceLost) {
		g.loseLocked(*due)
	}
	if g.loss != nil {
		// Whoever learns of the loss may reuse memory at once.
		for g.running > 0 {
			g.driver.changed.Wait()
		}
		return g.loss.of(call)
	}
	if due != nil {
		return due.of(call)
	}
	return nil
}

func (g *GPU) dueFailureLocked(call Call) *result {
	g.failures = slices.DeleteFunc(g.failures, func(f *failure) bool { return g.calls[f.call] > f.last })
	for _, f := range g.failures {
		if (f.call == call || f.call == AnyCall) && g.calls[f.call] >= f.first {
			return &f.result
		}
	}
	return nil
}

// refuseLocked records a violation, and returns the error of the call that made it.
func (d *device) refuseLocked(call Call, what string) error {
	d.gpu.driver.violateLocked("%s: %s", call, what)
	return invalidValue.of(call)
}

// log traces a call as the real back ends do.
func (d *device) log(call Call, err error) {
	if d.trace == nil {
		return
	}
	status := "CUDA_SUCCESS"
	var failed *devices.DriverError
	if errors.As(err, &failed) {
		status = failed.Name
	}
	d.trace.LogAttrs(context.Background(), slog.LevelDebug, "driver call",
		slog.String("call", string(call)), slog.String("result", status), slog.Duration("took", 0))
}

// exclusive detects overlap among calls that the contract allows only one at a
// time. It is entered before the mutex is taken, which would hide the overlap.
type exclusive struct{ callers atomic.Int32 }

func (e *exclusive) enter(d *device, what string) {
	if e.callers.Add(1) > 1 {
		d.gpu.change(func() { d.gpu.driver.violateLocked("two goroutines called %s at once", what) })
	}
}

func (e *exclusive) leave() { e.callers.Add(-1) }
