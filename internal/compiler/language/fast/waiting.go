package fast

import "github.com/hoist-gpu/hoist/kernels"

// These are the states of a tile.
const (
	pending = iota
	summed
	complete
)

// tile is what a group tells those after it.
type tile struct{ State, Sum, Prefix uint32 }

const tileItems = 64

// ScanInOnePass is a scan with decoupled look-back. The tile whose number is failing fails a check before it tells anything.
//
//hoist:kernel group=64
func ScanInOnePass(g kernels.Group, failing int, x, tickets []uint32, tiles []tile) {
	ticket := int(kernels.AtomicAdd(&tickets[0], 1))
	own := x[ticket*tileItems:][:tileItems]
	v := kernels.PerItem[uint32](g)
	for it := range g.Items() {
		i := it.Local()
		if ticket == failing {
			i++
		}
		*v.Of(it) = own[i] // overrun
	}
	sum := kernels.InclusiveScan(g, v)
	tiles[ticket].Sum = sum
	kernels.StoreRelease(&tiles[ticket].State, summed)

	var before uint32
	for i := ticket - 1; i >= 0; i-- {
		if kernels.WaitWhile(g, &tiles[i].State, pending) == complete {
			before += tiles[i].Prefix
			break
		}
		before += tiles[i].Sum
	}
	tiles[ticket].Prefix = before + sum
	kernels.StoreRelease(&tiles[ticket].State, complete)

	for it := range g.Items() {
		own[it.Local()] = before + *v.Of(it)
	}
}

// mailbox is how the first group of HandOver passes its items' values to the second.
type mailbox struct {
	Tickets, Flag  int32
	Sent, Received [tileItems]int32
}

// HandOver has a race unless the flag is both set with a release and read with an acquire.
//
//hoist:kernel group=64
func HandOver(g kernels.Group, release, acquire bool, boxes []mailbox) {
	box := &boxes[0]
	if kernels.AtomicAdd(&box.Tickets, 1) == 0 {
		for it := range g.Items() {
			box.Sent[it.Local()] = int32(it.Local() + 1)
		}
		if release {
			kernels.StoreRelease(&box.Flag, 1)
		} else {
			kernels.AtomicAdd(&box.Flag, 1)
		}
		return
	}
	for seen := int32(0); seen == 0; {
		if acquire {
			seen = kernels.LoadAcquire(&box.Flag)
		} else {
			seen = kernels.AtomicAdd(&box.Flag, 0)
		}
	}
	for it := range g.Items() {
		box.Received[it.Local()] = box.Sent[tileItems-1-it.Local()]
	}
}
