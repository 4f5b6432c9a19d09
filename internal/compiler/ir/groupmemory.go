package ir

import (
	"cmp"
	"slices"

	"github.com/hoist-gpu/hoist/internal/manifest"
)

// maxDeclared is the group memory that a kernel may declare on every GPU. With
// more, a driver may refuse the whole module.
const maxDeclared = 48 << 10

// PassedAlign is the alignment of each object in Kernel.Passed.
const PassedAlign = manifest.PassedAlign

// Room is the size of o, up to where an object of any alignment can follow.
func (o *Object) Room() int { return (o.Size + PassedAlign - 1) &^ (PassedAlign - 1) }

// GroupMemory returns the bytes that k's Local objects take.
func (k *Kernel) GroupMemory() (bytes int) {
	for _, o := range k.Objects() {
		if o.Space == Local {
			bytes += o.Room()
		}
	}
	return bytes
}

// ChoosePassed sets k.Passed to the fewest objects that leave the rest small
// enough to declare. It comes after every change to the code.
func (k *Kernel) ChoosePassed() {
	objects := slices.DeleteFunc(k.Objects(), func(o *Object) bool { return o.Space != Local })
	slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Compare(b.Size, a.Size) })
	count := 0
	for left := k.GroupMemory(); left > maxDeclared; count++ {
		left -= objects[count].Room()
	}
	k.Passed = objects[:count]
}
