package conformance_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/queue"
)

func TestCopiesOnTheCopyEngineKeepStreamOrder(t *testing.T) {
	for name, from := range map[string]int64{"on": 4096, "off": engine.Off} {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, engine.Options{CopyEngineMin: from, Logger: slog.New(&recorder{trace: true})})
			data := random[uint32](r, 20_000)
			pinned, b := uploadTo(r, pinnedMemory, data), alloc[uint32](r, len(data))
			r.sync()
			lists := r.log.count("zeCommandListCreateImmediate")
			for round := range uint32(scaled(100)) {
				r.ok(queue.Copy(r.s, b, pinned))
				r.mix(r.s, b, round)
				r.ok(queue.Copy(r.s, pinned, b))
				r.ok(queue.Fill(r.s, b, 0))
				if data = mixed(data, round); round%30 == 29 {
					r.sync() // so that events are reused
				}
			}
			expect(r, data, pinned)
			if onTestDriver() && target.Type == devices.Discrete {
				assert.Equal(t, from > 0, r.log.count("zeCommandListCreateImmediate") > lists, "a list on the copy engine")
			}
		})
	}
}

// startWithPeers opens the target, then every other device of its back end, its parts, and the CPU.
func startWithPeers(t *testing.T) *rig {
	t.Helper()
	needGPU(t)
	ids := append([]string{target.ID, target.Backend}, target.SubDevices[:min(1, len(target.SubDevices))]...)
	return startWith(t, engine.Options{Devices: strings.Join(append(ids, "host"), ",")})
}

// thereAndBack sends data through a buffer of far's, between two kernels on r.s.
func thereAndBack(r, far *rig, k kind, n int) {
	data := random[uint32](r, n)
	mine, back, theirs := upload(r, data), alloc[uint32](r, n), must(tryAlloc[uint32](far.dev, k, n))(r)
	r.mix(r.s, mine, 1)
	r.ok(queue.CopyPeer(r.s, theirs, mine))
	r.ok(queue.Fill(r.s, mine, 0))
	r.ok(far.s.WaitFor(must(r.s.Record())(r)))
	seen := make([]uint32, n)
	r.ok(queue.Download(far.s, seen, theirs))
	r.ok(queue.CopyPeer(r.s, back, theirs))
	r.ok(theirs.Close())
	r.mix(r.s, back, 2)
	expect(r, mixed(data, 1, 2), back)
	far.sync()
	same(r, mixed(data, 1), seen)
	r.ok(mine.Close())
	r.ok(back.Close())
}

func TestCopyPeerReachesEveryDeviceInStreamOrder(t *testing.T) {
	r := startWithPeers(t)
	for _, dev := range r.eng.Devices() {
		for _, k := range kinds {
			r.run(fmt.Sprintf("%s memory of %s", k, dev.Info().ID), func(r *rig) { thereAndBack(r, r.on(dev), k, 1001) })
		}
	}
	cpu := r.eng.Devices()[len(r.eng.Devices())-1]
	r.run("from the CPU's stream", func(r *rig) { thereAndBack(r.on(cpu), r, deviceMemory, 1001) })
	r.run("in several pieces", func(r *rig) { thereAndBack(r, r.on(cpu), deviceMemory, (16<<20)/4+1001) })
}

func TestCopyPeerIsDirectOnlyBetweenPeers(t *testing.T) {
	needTestDriver(t)
	if !inChild(t, "ZETEST_DEVICES=discrete,discrete,integrated", "HOIST_DEVICE=levelzero") {
		return
	}
	r := start(t)
	data := random[uint32](r, 100)
	mine := upload(r, data)
	r.sync()
	for i, copies := range map[int]int{1: 1, 2: 2} {
		far := r.on(r.eng.Devices()[i])
		theirs, before := alloc[uint32](far, len(data)), zetest.Calls("zeCommandListAppendMemoryCopy")
		r.ok(queue.CopyPeer(r.s, theirs, mine))
		r.sync()
		assert.Equal(t, copies, zetest.Calls("zeCommandListAppendMemoryCopy")-before, "to %s", far.dev)
		expect(far, data, theirs)
	}
}

func TestCopyPeerWaitsBehindItsStreamAndOutlivesItsBuffers(t *testing.T) {
	needExecution(t)
	r := startWithPeers(t)
	for _, dev := range r.eng.Devices()[1:] {
		far, data := r.on(dev), random[uint32](r, 1000)
		theirs, mine := upload(far, make([]uint32, len(data))), alloc[uint32](r, len(data))
		release := r.hold(r.s)
		r.ok(queue.CopyPeer(r.s, mine, theirs))
		r.ok(queue.Upload(far.s, theirs, data))
		far.sync()
		r.ok(theirs.Close())
		upload(far, make([]uint32, len(data))) // which would take the block, if it were free
		far.sync()
		release()
		expect(r, data, mine)
	}
}

func TestABadCopyPeerNamesItsCause(t *testing.T) {
	r := startWithPeers(t)
	cpu := r.on(r.eng.Devices()[len(r.eng.Devices())-1])
	mine, theirs, closed := alloc[uint32](r, 4), alloc[uint32](cpu, 4), alloc[uint32](cpu, 4)
	r.ok(closed.Close())
	refused(t, queue.CopyPeer(r.s, mine, alloc[uint32](cpu, 5)), devices.ErrBadArgument, "4", "5")
	refused(t, queue.CopyPeer(r.s, theirs, alloc[uint32](cpu, 4)), devices.ErrBadArgument, "neither buffer")
	refused(t, queue.CopyPeer(r.s, mine, alloc[uint32](r.another(), 4)), devices.ErrBadArgument, "another engine")
	refused(t, queue.CopyPeer(r.s, mine, mine), devices.ErrBadArgument, "overlap")
	refused(t, queue.CopyPeer(r.s, mine, closed), devices.ErrClosed, "source")
	refused(t, queue.CopyPeer(nil, mine, theirs), devices.ErrBadArgument)
	r.ok(queue.CopyPeer(r.s, alloc[uint32](r, 0), alloc[uint32](cpu, 0)))
	r.stillWorks()
}
