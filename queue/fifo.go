package queue

// fifo is a queue in a ring, which allocates only to grow.
type fifo[T any] struct {
	ring    []T // its length is a power of two
	head, n int
}

func (q *fifo[T]) len() int { return q.n }

// at returns the place of the ith oldest element, valid until the next push.
func (q *fifo[T]) at(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

func (q *fifo[T]) push(v T) {
	if q.n == len(q.ring) {
		grown := make([]T, max(8, 2*q.n))
		for i := range q.n {
			grown[i] = *q.at(i)
		}
		q.ring, q.head = grown, 0
	}
	q.n++
	*q.at(q.n - 1) = v
}

func (q *fifo[T]) pop() T {
	var zero T
	v := *q.at(0)
	*q.at(0) = zero
	q.head, q.n = (q.head+1)&(len(q.ring)-1), q.n-1
	// A ring that once held a long backlog is not kept.
	if q.n == 0 && len(q.ring) > 4096 {
		q.ring, q.head = nil, 0
	}
	return v
}

// remove takes out the ith oldest element.
func (q *fifo[T]) remove(i int) {
	for ; i > 0; i-- {
		*q.at(i) = *q.at(i - 1)
	}
	q.pop()
}
