package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheTighterResourceLimitBoundsTheRoom(t *testing.T) {
	u := usage{addressSpace: 2000 * mib, data: 100 * mib, threads: 1 << 20}
	assert.Equal(t, unbounded, rlimits{unlimited, unlimited}.bound(u, holdings{}))
	assert.Contains(t, rlimits{2500 * mib, 1000 * mib}.bound(u, holdings{}).name, "ulimit -v")
	assert.Contains(t, rlimits{4000 * mib, 1000 * mib}.bound(u, holdings{}).name, "ulimit -d")
	assert.Zero(t, rlimits{1000 * mib, unlimited}.bound(u, holdings{}).room, "a limit below what is used")
}

func TestRoomIsLeftForThreadsAndGarbage(t *testing.T) {
	r := rlimits{addressSpace: 1 << 40, data: unlimited}
	busy := usage{addressSpace: 2000 * mib, threads: 1 << 20}
	room := r.bound(busy, holdings{}).room
	assert.Less(t, room, r.addressSpace-busy.addressSpace-addressSpaceLimit.heapStep)

	young := usage{addressSpace: busy.addressSpace, threads: 1}
	assert.Less(t, r.bound(young, holdings{}).room, room)
	assert.Equal(t, room-garbagePerByte*500*mib, r.bound(busy, holdings{heap: 500 * mib}).room)
}

func TestWithoutProcTheUseIsEstimated(t *testing.T) {
	r := rlimits{addressSpace: 1 << 40, data: unlimited}
	room := r.bound(usage{}, holdings{}).room
	assert.Less(t, room, r.addressSpace-addressSpaceLimit.atStart)
	assert.Equal(t, room-500*mib, r.bound(usage{}, holdings{mapped: 500 * mib}).room)
}
