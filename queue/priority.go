package queue

// Priority says how urgent a job is. While jobs of every priority wait, 16 of
// [High] start for every 4 of [Normal] and 1 of [Low], so none is starved.
type Priority int

// The priorities.
const (
	Low Priority = iota - 1
	Normal
	High
)

// rank is a priority as an index, most urgent first.
type rank uint8

// nested is the rank of a task that a running job may be waiting for.
const nested rank = 0

const rankCount = 4

func (p Priority) rank() rank { return rank(2 - p) }

// ranks holds tasks by rank, oldest first.
type ranks [rankCount]taskList

func (r *ranks) push(t *task)   { r[t.rank].insert(t, r[t.rank].last) }
func (r *ranks) remove(t *task) { r[t.rank].remove(t) }

func (r *ranks) any() *task {
	for i := range r {
		if t := r[i].first; t != nil {
			return t
		}
	}
	return nil
}

func (r *ranks) len() (n int) {
	for i := range r {
		n += r[i].n
	}
	return n
}

// fairness shares turns between ranks, by stride scheduling: a turn moves its
// rank's time on by its stride, and the rank whose time is earliest goes next.
type fairness struct {
	now  uint64
	next [rankCount]uint64
}

var strides = [rankCount]uint64{0, 1, 4, 16}

// order returns the ranks in the order of their next turns.
func (f *fairness) order() [rankCount]rank {
	order := [rankCount]rank{nested, 1, 2, 3}
	for _, i := range [...]int{1, 2, 1} {
		if f.due(order[i+1]) < f.due(order[i]) {
			order[i], order[i+1] = order[i+1], order[i]
		}
	}
	return order
}

// due saves up no turns for a rank that had nothing to run.
func (f *fairness) due(r rank) uint64 { return max(f.next[r], f.now) }

func (f *fairness) took(r rank) {
	if r != nested {
		f.now = f.due(r)
		f.next[r] = f.now + strides[r]
	}
}
