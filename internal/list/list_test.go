package list_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/list"
)

type element struct{ nodes [2]list.Node[element] }

func TestAnElementIsOnTwoListsIndependently(t *testing.T) {
	rng, elements := rand.New(rand.NewPCG(1, 0)), make([]element, 8)
	var lists [2]list.List[element]
	var models [2][]*element
	for range 2000 {
		which, e := rng.IntN(2), &elements[rng.IntN(len(elements))]
		l, model, node := &lists[which], models[which], &e.nodes[which]
		found, at := slices.Index(model, e), rng.IntN(len(model)+1)
		require.Equal(t, found >= 0, node.Listed())
		switch {
		case found >= 0:
			l.Remove(node)
		case at == 0:
			l.PushFront(e, node)
		case at == len(model):
			l.PushBack(e, node)
		default:
			l.InsertAfter(e, node, &model[at-1].nodes[which])
		}
		if found >= 0 {
			model = slices.Delete(model, found, found+1)
		} else {
			model = slices.Insert(model, at, e)
		}
		models[which] = model

		require.Equal(t, len(model), l.Len())
		require.True(t, slices.Equal(model, slices.Collect(l.All)))
		forwards, backwards := l.Front(), l.Back()
		for i := range model {
			require.Same(t, model[i], forwards)
			require.Same(t, model[len(model)-1-i], backwards)
			forwards, backwards = forwards.nodes[which].Next(), backwards.nodes[which].Prev()
		}
		require.True(t, forwards == nil && backwards == nil)
	}
}

func TestALoopMayRemoveItsElement(t *testing.T) {
	var l list.List[element]
	elements := make([]element, 3)
	for i := range elements {
		l.PushBack(&elements[i], &elements[i].nodes[0])
	}
	for e := range l.All {
		l.Remove(&e.nodes[0])
	}
	require.Zero(t, l.Len())
}
