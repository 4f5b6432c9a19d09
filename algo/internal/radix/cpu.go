package radix

import (
	"math/bits"
	"slices"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// On the CPU, each worker has a part of the keys. A survey finds the span of the bits that differ at
// all, which is cut into digits. For each, every worker counts its part, and then moves it.

// A digit has up to this many bits if one pass is then enough. Several passes are quicker with digits of a byte.
const (
	widestDigit = 11
	mostValues  = 1 << widestDigit
)

// table is the keys and values of a sort, in two places between which passes move them. values may be empty.
type table[K call.Bits, V any] struct {
	Keys, SpareKeys     []K
	Values, SpareValues []V
	Parts               []part
	Order               order.Order
}

// tableArgument is a table in buffers.
type tableArgument[K call.Bits, V any] struct {
	Keys, SpareKeys     memory.Buffer[K]
	Values, SpareValues memory.Buffer[V]
	Parts               memory.Buffer[part]
	Order               order.Order
}

// part is what one worker has found.
type part struct {
	// Differing has the bits in which any key differs from the first of all.
	Differing uint64
	// Falls is 1 if any key is less than the one before, and Rises if any is greater.
	Falls, Rises uint64
	Counts       [mostValues]uint32
}

func sortOnCPU[K, V any](c *call.Call, o order.Order, keys memory.Buffer[K], values memory.Buffer[V]) {
	switch call.Size[K]() {
	case 1:
		sortBits(c, o, call.Cast[uint8](c, keys), values)
	case 2:
		sortBits(c, o, call.Cast[uint16](c, keys), values)
	case 4:
		sortBits(c, o, call.Cast[uint32](c, keys), values)
	default:
		sortBits(c, o, call.Cast[uint64](c, keys), values)
	}
}

func permutationOnCPU[K any](c *call.Call, o order.Order, positions memory.Buffer[int32], keys memory.Buffer[K]) {
	copied := call.Temp[K](c, keys.Len())
	call.Run(c, "copyAndNumber", copyAndNumber[K], c.Parts(keys.Len()), copied, keys, positions)
	sortOnCPU(c, o, copied, positions)
}

func copyAndNumber[K any](g kernels.Group, dst, src []K, positions []int32) {
	from, to := call.Share(g, len(src))
	copy(dst[from:to], src[from:to])
	for i := from; i < to; i++ {
		positions[i] = int32(i)
	}
}

func sortBits[K call.Bits, V any](c *call.Call, o order.Order, keys memory.Buffer[K], values memory.Buffer[V]) {
	parts := c.Parts(keys.Len())
	t := tableArgument[K, V]{keys, call.Temp[K](c, keys.Len()), values, call.Temp[V](c, values.Len()), call.Temp[part](c, parts), o}
	if parts == 1 {
		call.Run(c, "sortAlone", sortAlone[K, V], 1, t)
		return
	}
	call.Run(c, "survey", survey[K, V], parts, t)
	for pass := range call.Size[K]() {
		call.Run(c, "countPart", countPart[K, V], parts, t, pass)
		call.Run(c, "movePart", movePart[K, V], parts, t, pass)
	}
	call.Run(c, "bringHome", bringHome[K, V], parts, t)
}

// Cached is a number of keys beyond which passes over all of them wait for memory.
const Cached = 1 << 18

func sortAlone[K call.Bits, V any](g kernels.Group, t table[K, V]) {
	survey(g, t)
	passes := digitsOfParts(t.Parts).count
	if len(t.Keys) > Cached && passes > 1 {
		sortByBuckets(g, t, passes)
	} else {
		makePasses(g, t, 0, passes)
	}
	bringHome(g, t)
}

func makePasses[K call.Bits, V any](g kernels.Group, t table[K, V], from, to int) {
	for pass := from; pass < to; pass++ {
		countPart(g, t, pass)
		movePart(g, t, pass)
	}
}

// sortByBuckets makes the last pass first. The others then work on one of its buckets at a time, which stays in the cache.
func sortByBuckets[K call.Bits, V any](g kernels.Group, t table[K, V], passes int) {
	// A pass exchanges the two places by its own number, which this undoes.
	makePasses(g, t.after(passes-1), passes-1, passes)
	from, sizes := 0, t.Parts[0].Counts
	for _, size := range sizes {
		if size > 0 {
			makePasses(g, t.after(1).slice(from, from+int(size)), 0, passes-1)
			from += int(size)
		}
	}
}

func (t table[K, V]) slice(from, to int) table[K, V] {
	t.Keys, t.SpareKeys = t.Keys[from:to], t.SpareKeys[from:to]
	if len(t.Values) > 0 {
		t.Values, t.SpareValues = t.Values[from:to], t.SpareValues[from:to]
	}
	return t
}

// The loops below choose between the two kinds of key themselves, since Go does not inline order.Key.

func survey[K call.Bits, V any](g kernels.Group, t table[K, V]) {
	from, to := call.Share(g, len(t.Keys))
	o, isFloat := t.Order, order.IsFloat[K](t.Order)
	first, last := order.Key(o, t.Keys[0]), order.Key(o, t.Keys[max(from-1, 0)])
	var differing K
	var falls, rises uint64
	for _, raw := range t.Keys[from:to] {
		key := order.IntegerKey(o, raw)
		if isFloat {
			key = order.FloatKey(o, raw)
		}
		differing |= key ^ first
		if key < last {
			falls = 1
		}
		if key > last {
			rises = 1
		}
		last = key
	}
	own := &t.Parts[g.ID()]
	own.Differing, own.Falls, own.Rises = uint64(differing), falls, rises
}

// surveyed joins what the workers have found.
func surveyed(parts []part) (differing uint64, falls, rises bool) {
	for i := range parts {
		differing |= parts[i].Differing
		falls = falls || parts[i].Falls != 0
		rises = rises || parts[i].Rises != 0
	}
	return differing, falls, rises
}

// digits is count fields of width bits, from the bit lowest up.
type digits struct{ count, width, lowest int }

// digitsOfParts returns none if the keys are in order already, or in the reverse order.
func digitsOfParts(parts []part) digits {
	differing, falls, rises := surveyed(parts)
	if !falls || !rises || differing == 0 {
		return digits{}
	}
	lowest := bits.TrailingZeros64(differing)
	span := bits.Len64(differing) - lowest
	count := 1
	if span > widestDigit {
		count = call.Ceil(span, digitBits)
	}
	return digits{count, call.Ceil(span, count), lowest}
}

func (d digits) field(pass int) (shift uint, mask uint64) {
	return uint(d.lowest + pass*d.width), 1<<d.width - 1
}

// after returns the table with the data in Keys and Values, once so many passes have moved it.
func (t table[K, V]) after(passes int) table[K, V] {
	if passes%2 == 1 {
		t.Keys, t.SpareKeys = t.SpareKeys, t.Keys
		t.Values, t.SpareValues = t.SpareValues, t.Values
	}
	return t
}

func countPart[K call.Bits, V any](g kernels.Group, t table[K, V], pass int) {
	d := digitsOfParts(t.Parts)
	if pass >= d.count {
		return
	}
	t = t.after(pass)
	from, to := call.Share(g, len(t.Keys))
	o, isFloat := t.Order, order.IsFloat[K](t.Order)
	shift, mask := d.field(pass)
	var counts [mostValues]uint32
	for _, raw := range t.Keys[from:to] {
		key := order.IntegerKey(o, raw)
		if isFloat {
			key = order.FloatKey(o, raw)
		}
		counts[uint64(key)>>(shift%64)&mask%mostValues]++
	}
	t.Parts[g.ID()].Counts = counts
}

// placesOf returns where one part's first key with each digit goes.
func placesOf(parts []part, own, values int) (places [mostValues]uint32) {
	var next uint32
	for value := range values {
		for i := range parts {
			if i == own {
				places[value] = next
			}
			next += parts[i].Counts[value]
		}
	}
	return places
}

func movePart[K call.Bits, V any](g kernels.Group, t table[K, V], pass int) {
	d := digitsOfParts(t.Parts)
	if pass >= d.count {
		return
	}
	t = t.after(pass)
	from, to := call.Share(g, len(t.Keys))
	o, isFloat := t.Order, order.IsFloat[K](t.Order)
	shift, mask := d.field(pass)
	places := placesOf(t.Parts, g.ID(), int(mask)+1)
	dst, dstValues, values := t.SpareKeys, t.SpareValues, t.Values[min(from, len(t.Values)):]
	for i, raw := range t.Keys[from:to] {
		key := order.IntegerKey(o, raw)
		if isFloat {
			key = order.FloatKey(o, raw)
		}
		digit := uint64(key) >> (shift % 64) & mask % mostValues
		at := places[digit]
		places[digit] = at + 1
		dst[at] = raw
		if i < len(values) {
			dstValues[at] = values[i]
		}
	}
}

// bringHome copies the result back, if an odd number of passes has left it in the spare place.
// Keys in the reverse order have had no pass, and one worker turns them round.
func bringHome[K call.Bits, V any](g kernels.Group, t table[K, V]) {
	if _, falls, rises := surveyed(t.Parts); falls && !rises && g.ID() == 0 {
		t.reverseStably()
	}
	if digitsOfParts(t.Parts).count%2 == 0 {
		return
	}
	from, to := call.Share(g, len(t.Keys))
	copy(t.Keys[from:to], t.SpareKeys[from:to])
	if len(t.Values) > 0 {
		copy(t.Values[from:to], t.SpareValues[from:to])
	}
}

// reverseStably reverses the table, but keeps the order within each run of equal keys.
func (t table[K, V]) reverseStably() {
	t.reverse(0, len(t.Keys))
	if len(t.Values) == 0 && !order.IsFloat[K](t.Order) {
		// Equal integers cannot be told apart.
		return
	}
	start, last := 0, order.Key(t.Order, t.Keys[0])
	for i, raw := range t.Keys {
		if key := order.Key(t.Order, raw); key != last {
			if i-start > 1 {
				t.reverse(start, i)
			}
			start, last = i, key
		}
	}
	t.reverse(start, len(t.Keys))
}

func (t table[K, V]) reverse(from, to int) {
	slices.Reverse(t.Keys[from:to])
	if len(t.Values) > 0 {
		slices.Reverse(t.Values[from:to])
	}
}
