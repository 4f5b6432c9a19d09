package stream

import (
	"iter"
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program"
)

const (
	// fusionsSearched bounds the fusions that a launch considers joining.
	fusionsSearched = 16
	// A fused launch gives every row as many groups as its largest has, and those that a
	// row does not need return at once. They may number spareGroups, or as many as are needed.
	spareGroups = 1 << 14
	// A launch of more than maxRowGroups fills a GPU by itself.
	maxRowGroups = 1 << 12
)

// fusion is launches of a batch that can go as one, each as a row of a table.
// One that has a single launch goes as that launch.
type fusion struct {
	kernel *program.Bound
	// entry is nil if no other launch may join.
	entry *program.Fused
	// first and last are among the batch's steps, which fusions.next links.
	first, last, rows int
	// most is the largest count of groups along each axis, and groups the number in all the rows.
	most   [3]uint32
	groups int
	// table is where the device finds the rows, once they are written.
	table driver.Ptr
}

// fusions regroups the launches of a batch on a pool's stream.
type fusions struct {
	// all are in the order in which they are sent, and fused counts those that have several rows.
	all   []fusion
	fused int
	// next has, for each step, the one after it in its fusion.
	next []int
	// steps and kernels collect the launches between two fused ones.
	steps   []driver.Step
	kernels []*program.Bound
}

func (f *fusions) reset() {
	f.all = emptied(f.all)
	f.next = f.next[:0]
	f.fused = 0
}

func stageOfFusion(index int) stage { return uploadStage + 1 + stage(index) }

func groupsIn(counts [3]uint32) int {
	// A float cannot overflow.
	return int(min(float64(counts[0])*float64(counts[1])*float64(counts[2]), 1<<30))
}

// entryFor returns the fused entry through which c may run, or nil.
func entryFor(c *command) *program.Fused {
	if c.scope.mover == nil || groupsIn(c.launch.Groups) > maxRowGroups {
		return nil
	}
	if entry := c.kernel.Fused(); entry != nil && entry.Takes(c.launch) {
		return entry
	}
	return nil
}

// useOf returns what a launch does with one of its buffers. Of a kernel that has no entry, nothing is known.
func useOf(entry *program.Fused, arg *program.BufferArg) use {
	return use(entry == nil || entry.Writes(arg.Index))
}

// follows returns the last stage that the launch in the draft must follow.
func (b *batch) follows(sc *scope, entry *program.Fused) stage {
	m, d := &b.merged, &b.stream.draft
	last := max(uploadStage, m.lastOf(sc))
	for i := range d.launch.Buffers {
		arg := &d.launch.Buffers[i]
		last = max(last, m.hazards.last(arg.Span, useOf(entry, arg)))
	}
	if entry == nil || d.access.Reachable {
		last = max(last, m.hazards.last(hiddenMemory, entry == nil))
	}
	return last
}

// place finds the stage of the launch in the draft, which is about to be the batch's next step.
func (b *batch) place(c *command) {
	m, d := &b.merged, &b.stream.draft
	entry := entryFor(c)
	last := b.follows(c.scope, entry)
	if last == downloadStage {
		b.send()
		last = uploadStage
	}
	at := stageOfFusion(b.join(c, entry, int(last-uploadStage)))
	for i := range d.launch.Buffers {
		arg := &d.launch.Buffers[i]
		m.hazards.note(arg.Span, useOf(entry, arg), at)
	}
	if entry == nil || d.access.Reachable {
		m.hazards.note(hiddenMemory, entry == nil, at)
	}
	m.enter(c.scope, at)
}

// join adds c to a fusion whose index is at least from, and returns that index.
func (b *batch) join(c *command, entry *program.Fused, from int) int {
	f, l, step := &b.fusions, c.launch, len(b.steps)
	f.next = append(f.next, 0)
	for i := from; entry != nil && i < min(len(f.all), from+fusionsSearched); i++ {
		other := &f.all[i]
		if other.entry == entry && entry.Alike(&b.steps[other.first].Launch, l) && other.grow(l.Groups) {
			f.next[other.last] = step
			other.last = step
			if other.rows == 2 {
				f.fused++
			}
			return i
		}
	}
	f.all = append(f.all, fusion{kernel: c.kernel, entry: entry, first: step, last: step, rows: 1, most: l.Groups, groups: groupsIn(l.Groups)})
	return len(f.all) - 1
}

// grow counts one more row, unless the fused grid would be too large.
func (f *fusion) grow(counts [3]uint32) bool {
	most := [3]uint32{max(f.most[0], counts[0]), max(f.most[1], counts[1]), max(f.most[2], counts[2])}
	groups := f.groups + groupsIn(counts)
	spare := int64(f.rows+1)*int64(groupsIn(most)) - int64(groups)
	if spare > int64(max(spareGroups, groups)) || !f.entry.Fits(f.rows+1, most) {
		return false
	}
	f.rows++
	f.most = most
	f.groups = groups
	return true
}

// writeRows writes the tables of the fused launches, and adds their way to the
// device to the uploads. It reports false if the launches must go one by one.
func (b *batch) writeRows() bool {
	s, m := b.stream, &b.merged
	if b.fusions.fused == 0 {
		return false
	}
	size := 0
	for i := range b.fusions.all {
		if f := &b.fusions.all[i]; f.rows > 1 {
			size += f.rows * f.entry.RowSize()
		}
	}
	staged, ok := m.arena.take(s, size, loneArena)
	if !ok {
		return false
	}
	// Powers of two keep the sizes of these blocks few.
	tables, ok := m.arena.borrow(s, driver.DeviceMemory, max(loneArena, 1<<bits.Len(uint(size-1))))
	if !ok {
		return false
	}
	rows := staged.Bytes(size)
	for i := range b.fusions.all {
		f := &b.fusions.all[i]
		if f.rows == 1 {
			continue
		}
		f.table = tables.Add(size - len(rows))
		for l := range b.launchesOf(f) {
			if l.Checked && s.checks.arm(s.dev, l) != nil {
				return false
			}
			f.entry.PutRow(rows, l)
			rows = rows[f.entry.RowSize():]
		}
	}
	m.uploads = append(m.uploads, move{dst: tables, src: staged, n: size})
	return true
}

// launchesOf yields the launches of f, in the order in which they came.
func (b *batch) launchesOf(f *fusion) iter.Seq[*driver.Launch] {
	return func(yield func(*driver.Launch) bool) {
		step := f.first
		for range f.rows {
			if !yield(&b.steps[step].Launch) {
				return
			}
			step = b.fusions.next[step]
		}
	}
}

// sendFusions sends the launches of a batch whose rows have gone up.
func (b *batch) sendFusions() {
	all := &b.fusions
	for i := range all.all {
		f := &all.all[i]
		if f.rows > 1 {
			b.sendCollected()
			if sent := b.sendFused(f); sent {
				continue
			}
		}
		for l := range b.launchesOf(f) {
			all.steps = append(all.steps, driver.Step{Launch: *l})
			all.kernels = append(all.kernels, f.kernel)
		}
	}
	b.sendCollected()
}

func (b *batch) sendCollected() {
	all := &b.fusions
	b.sendInBursts(all.steps, all.kernels)
	all.steps = emptied(all.steps)
	all.kernels = emptied(all.kernels)
}

// sendFused reports false if it has sent nothing.
func (b *batch) sendFused(f *fusion) bool {
	s, out := b.stream, &b.merged.launch
	f.entry.Describe(out, &b.steps[f.first].Launch, f.table, f.rows, f.most)
	if s.dev.Lost() != nil || s.dev.Check(s.native.Launch(out)) != nil {
		return false
	}
	for l := range b.launchesOf(f) {
		l.Faults.(*scope).fused = true
	}
	return true
}
