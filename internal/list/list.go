// Package list has two containers that do not allocate for each element: a
// doubly linked list whose elements hold their own nodes, and a ring.
package list

// Node is one element's place in one list. An element has a Node for each list
// that it can be on at the same time.
type Node[T any] struct {
	prev, next *Node[T]
	element    *T
}

// Listed reports whether n is on a list.
func (n *Node[T]) Listed() bool { return n.element != nil }

// Next returns the element after n's, or nil.
func (n *Node[T]) Next() *T { return n.next.get() }

// Prev returns the element before n's, or nil.
func (n *Node[T]) Prev() *T { return n.prev.get() }

func (n *Node[T]) get() *T {
	if n == nil {
		return nil
	}
	return n.element
}

// List is a list of Ts. The zero List is empty.
type List[T any] struct {
	first, last *Node[T]
	n           int
}

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.n }

// Front returns the first element, or nil.
func (l *List[T]) Front() *T { return l.first.get() }

// Back returns the last element, or nil.
func (l *List[T]) Back() *T { return l.last.get() }

// PushFront puts element first, through its node n, which is on no list.
func (l *List[T]) PushFront(element *T, n *Node[T]) { l.link(element, n, nil, l.first) }

// PushBack puts element last, through its node n, which is on no list.
func (l *List[T]) PushBack(element *T, n *Node[T]) { l.link(element, n, l.last, nil) }

// InsertAfter puts element behind the one whose node is mark.
func (l *List[T]) InsertAfter(element *T, n, mark *Node[T]) { l.link(element, n, mark, mark.next) }

func (l *List[T]) link(element *T, n, prev, next *Node[T]) {
	*n = Node[T]{prev: prev, next: next, element: element}
	if prev == nil {
		l.first = n
	} else {
		prev.next = n
	}
	if next == nil {
		l.last = n
	} else {
		next.prev = n
	}
	l.n++
}

// Remove takes out the element whose node is n, which is on l.
func (l *List[T]) Remove(n *Node[T]) {
	if n.prev == nil {
		l.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		l.last = n.prev
	} else {
		n.next.prev = n.prev
	}
	*n = Node[T]{}
	l.n--
}

// All yields the elements in order. The loop may remove the one that it was given, and no other.
func (l *List[T]) All(yield func(*T) bool) {
	for n := l.first; n != nil; {
		next := n.next
		if !yield(n.element) {
			return
		}
		n = next
	}
}
