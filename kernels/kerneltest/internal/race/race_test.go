package race

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	groups, itemsEach = 3, 3
	// The memory of a test lies across the end of a page.
	firstByte, bytes = pageSize - 16, 32
)

// launch is a detector with its groups, and one piece of memory.
type launch struct {
	Detector
	history *History
	groups  [groups]Group
	items   [groups * itemsEach]Item
}

func newLaunch() *launch {
	l := &launch{history: NewHistory(firstByte + bytes)}
	for g := range l.groups {
		l.Start(&l.groups[g], uint32(g))
	}
	for i := range l.items {
		l.items[i].Start(&l.groups[i/itemsEach], uint32(i%itemsEach))
	}
	return l
}

func (l *launch) barrier(group int) {
	for i := range itemsEach {
		l.Arrive(&l.items[group*itemsEach+i])
	}
	l.Depart(&l.groups[group])
}

// step is an access. Its site is its number in the launch.
type step struct {
	item, offset, size int
	kind               Kind
	order              Order
}

func (l *launch) take(s step, site int) *Conflict {
	if s.kind >= AtomicWrite {
		return l.Atomic(l.history, &l.items[s.item], s.kind, s.order, s.offset, s.size, uint32(site))
	}
	return l.Access(l.history, &l.items[s.item], s.kind, s.offset, s.size, uint32(site))
}

// model keeps, as a set of bits, every step that comes before each item's next one.
type model struct {
	steps    []step
	before   [groups * itemsEach]uint64
	released map[int]uint64
}

func (m *model) barrier(group int) {
	members := m.before[group*itemsEach:][:itemsEach]
	var all uint64
	for _, known := range members {
		all |= known
	}
	for i := range members {
		members[i] = all
	}
}

// take returns the numbers of the steps that s races with.
func (m *model) take(s step) (racing []int) {
	if s.order&Acquire != 0 {
		m.before[s.item] |= m.released[s.offset]
	}
	for i, earlier := range m.steps {
		overlaps := earlier.offset < s.offset+s.size && s.offset < earlier.offset+earlier.size
		writes := earlier.kind == Write || earlier.kind == AtomicWrite || s.kind == Write || s.kind == AtomicWrite
		bothAtomic := earlier.kind >= AtomicWrite && s.kind >= AtomicWrite
		if overlaps && writes && !bothAtomic && m.before[s.item]&(1<<i) == 0 {
			racing = append(racing, i)
		}
	}
	m.before[s.item] |= 1 << len(m.steps)
	m.steps = append(m.steps, s)
	if s.order&Replace != 0 && s.kind == AtomicWrite {
		m.released[s.offset] = 0
	}
	if s.order&Release != 0 && s.kind == AtomicWrite {
		m.released[s.offset] |= m.before[s.item]
	}
	return racing
}

// randomStep is often an ordered atomic on one of two flags, so that long runs have no race.
func randomStep(rng *rand.Rand, item int, orders []Order) step {
	if rng.IntN(3) > 0 {
		order := orders[rng.IntN(len(orders))]
		return step{item: item, offset: firstByte + 4*rng.IntN(2), size: 4, kind: AtomicWrite + Kind(rng.IntN(4)/3), order: order}
	}
	size := 1 << rng.IntN(4)
	return step{item: item, offset: firstByte + 8 + rng.IntN(bytes-8-size+1), size: size, kind: Kind(rng.IntN(4))}
}

func TestRandomLaunchesAgreeWithAModelThatForgetsNothing(t *testing.T) {
	t.Run("sequentially consistent", func(t *testing.T) { compareWithModel(t, Acquire|Release) })
	t.Run("mixed", func(t *testing.T) {
		compareWithModel(t, 0, Acquire, Release, Acquire|Release, Replace, Replace|Release)
	})
}

func compareWithModel(t *testing.T, orders ...Order) {
	found, missed := 0, 0
	for seed := range uint64(5000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		l, m := newLaunch(), &model{released: map[int]uint64{}}
		for item := 0; len(m.steps) < 64; {
			switch rng.IntN(8) {
			case 0:
				l.barrier(item / itemsEach)
				m.barrier(item / itemsEach)
			case 1, 2:
				item = rng.IntN(len(l.items))
			}
			s := randomStep(rng, item, orders)
			conflict, racing := l.take(s, len(m.steps)), m.take(s)
			if conflict != nil {
				require.Contains(t, racing, int(conflict.Site()), "seed %d", seed)
				earlier := m.steps[conflict.Site()]
				require.Equal(t, earlier.kind, conflict.Kind)
				require.EqualValues(t, earlier.item, conflict.Group()*itemsEach+conflict.Rank())
				found++
				break
			}
			if len(racing) > 0 {
				isStore := func(i int) bool { return m.steps[i].kind == Write }
				require.False(t, slices.ContainsFunc(racing, isStore), "seed %d: a race with a store was missed", seed)
				missed++
				break
			}
		}
	}
	t.Logf("%d races were found, and %d missed", found, missed)
	assert.Greater(t, found, 4000)
	assert.Less(t, missed, found/100)
}

func TestAStoreRacesWithAnyOneOfManyReaders(t *testing.T) {
	for writer := range groups * itemsEach {
		l := newLaunch()
		for reader := range l.items {
			require.Nil(t, l.take(step{item: reader, size: 4, kind: Read}, 0))
		}
		l.barrier(writer / itemsEach)
		assert.NotNil(t, l.take(step{item: writer, size: 4, kind: Write}, 0), "item %d", writer)
	}
}

func TestASpinAddsNothingToTheGraph(t *testing.T) {
	l := newLaunch()
	l.take(step{item: 0, size: 4, kind: AtomicWrite, order: Acquire | Release}, 0)
	poll := step{item: 1, size: 4, kind: AtomicRead, order: Acquire}
	l.take(poll, 0)
	before := len(l.graph.events)
	for range 100 {
		l.take(poll, 0)
		l.barrier(2)
	}
	assert.Len(t, l.graph.events, before)
}

func TestAResetHistoryHasNoAccess(t *testing.T) {
	l := newLaunch()
	l.take(step{item: 0, size: 4, kind: Write}, 0)
	l.history.Reset()
	assert.Nil(t, l.take(step{item: 1, size: 4, kind: Write}, 0))
	assert.NotNil(t, l.take(step{item: 2, size: 4, kind: Write}, 0))
}
