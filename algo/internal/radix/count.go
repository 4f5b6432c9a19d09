package radix

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
)

// countShare is the number of keys that an item of countDigits takes at a time.
const countShare = 8

// countDigits adds to totals, which has a row for each digit of a K, the number of keys with each value of it.
//
//hoist:kernel separate group=256 types=uint32,uint64
func countDigits[K call.Bits](g kernels.Group, totals []uint32, keys []K, o order.Order) {
	digits := call.BitsOf[K]() / digitBits
	counts := make([][digitValues]uint32, digits)
	count := func(bits K) {
		key := order.Key(o, bits)
		for digit := range digits {
			kernels.AtomicAdd(&counts[digit][uint8(key>>(digit*digitBits))], 1)
		}
	}
	for i := range g.Indices(len(keys) / countShare) {
		for _, bits := range [countShare]K(keys[i*countShare:]) {
			count(bits)
		}
	}
	rest := keys[len(keys)/countShare*countShare:]
	for i := range g.Indices(len(rest)) {
		count(rest[i])
	}
	for it := range g.Items() {
		for digit := range digits {
			kernels.AtomicAdd(&totals[digit*digitValues+it.Local()], counts[digit][it.Local()])
		}
	}
}

// resize converts keys or values of fewer than 32 bits to the words that passes move, and back.
//
//hoist:kernel separate group=256 types=(uint32,uint8),(uint32,uint16),(uint8,uint32),(uint16,uint32)
func resize[To, From call.Bits](g kernels.Group, dst []To, src []From) {
	for i := range g.Indices(len(src)) {
		dst[i] = To(src[i])
	}
}
