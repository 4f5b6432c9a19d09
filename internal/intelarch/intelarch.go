// Package intelarch names Intel GPU architectures, so that a device and a
// native binary built for it get the same name from whichever number each
// has to offer.
//
// A name stands for a product family, which is all that older binaries
// record. Chips of one family share it: every Arc A-series chip is "acm-g10".
// Equal names thus make a binary a candidate; the driver has the last word.
package intelarch

import "slices"

// An ip is a graphics IP version without its revision, as in 12.55.
type ip struct{ architecture, release uint32 }

// A span is an inclusive range of PCI device ids.
type span struct{ first, last uint32 }

var products = []struct {
	name    string
	family  uint32
	ips     []ip
	devices []span
}{
	{"bdw", 16, []ip{{8, 0}}, []span{{0x1602, 0x163e}}},
	{"skl", 18, []ip{{9, 0}}, []span{{0x1902, 0x193d}}},
	{"kbl", 19, []ip{{9, 1}, {9, 6}}, []span{{0x5902, 0x593b}}},
	{"cfl", 20, []ip{{9, 2}, {9, 5}, {9, 7}}, []span{{0x3e90, 0x3ea9}, {0x9b21, 0x9bf6}}},
	{"apl", 22, []ip{{9, 3}}, []span{{0x0a84, 0x0a84}, {0x1a84, 0x1a85}, {0x5a84, 0x5a85}}},
	{"glk", 23, []ip{{9, 4}}, []span{{0x3184, 0x3185}}},
	{"icllp", 26, []ip{{11, 0}}, []span{{0x8a50, 0x8a71}}},
	{"lkf", 27, []ip{{11, 1}}, []span{{0x9840, 0x9840}}},
	{"ehl", 28, []ip{{11, 2}}, []span{{0x4500, 0x4571}, {0x4e51, 0x4e71}}},
	{"tgllp", 29, []ip{{12, 0}}, []span{{0x9a40, 0x9a78}, {0xff20, 0xff20}}}, // the last is the simulator's
	{"rkl", 30, []ip{{12, 1}}, []span{{0x4c80, 0x4c9a}}},
	{"adl-s", 31, []ip{{12, 2}}, []span{{0x4680, 0x4693}, {0xa780, 0xa78b}}},
	{"adl-p", 32, []ip{{12, 3}}, []span{{0x4626, 0x462a}, {0x46a0, 0x46c3}, {0xa720, 0xa721}, {0xa7a0, 0xa7ad}}},
	{"adl-n", 33, []ip{{12, 4}}, []span{{0x46d0, 0x46d4}}},
	{"dg1", 1210, []ip{{12, 10}}, []span{{0x4905, 0x4909}}},
	{"xe-hp-sdv", 1250, []ip{{12, 50}}, []span{{0x0201, 0x0210}}},
	{"acm-g10", 1270, []ip{{12, 55}, {12, 56}, {12, 57}}, []span{{0x4f80, 0x4f88}, {0x5690, 0x56c2}}},
	{"pvc", 1271, []ip{{12, 60}, {12, 61}}, []span{{0x0b69, 0x0b6e}, {0x0bd0, 0x0bdb}}},
	// Most Arrow Lake chips have Meteor Lake's IP version, so the two
	// families cannot be told apart by every route.
	{"mtl", 1272, []ip{{12, 70}, {12, 71}}, []span{{0x7d40, 0x7d40}, {0x7d45, 0x7d45}, {0x7d55, 0x7d55}, {0x7dd5, 0x7dd5}}},
	{"mtl", 1273, []ip{{12, 74}}, []span{{0x7d41, 0x7d41}, {0x7d51, 0x7d51}, {0x7d67, 0x7d67}, {0x7dd1, 0x7dd1}}},
	{"bmg", 1274, []ip{{20, 1}, {20, 2}}, []span{{0xe202, 0xe223}}},
	{"lnl", 1275, []ip{{20, 4}}, []span{{0x6420, 0x6420}, {0x64a0, 0x64a0}, {0x64b0, 0x64b0}}},
	{"ptl", 1300, []ip{{30, 0}, {30, 1}, {30, 3}}, []span{{0xb080, 0xb0b0}, {0xfd80, 0xfd81}}},
	// The families of these are not known, so their binaries are named by IP version alone.
	{"nvl-s", 0, []ip{{30, 4}, {30, 5}}, []span{{0xd740, 0xd745}}},
	{"nvl-p", 0, []ip{{35, 10}}, []span{{0xd74a, 0xd74b}, {0xd750, 0xd757}, {0xd75f, 0xd75f}}},
	{"cri", 0, []ip{{35, 11}}, []span{{0x674c, 0x6750}}},
}

// FromIPVersion names the architecture with a packed graphics IP version, as
// Level Zero's device extension and newer binaries give it, or returns "".
func FromIPVersion(version uint32) string {
	want := ip{architecture: version >> 22, release: version >> 14 & 0xff}
	for _, p := range products {
		if slices.Contains(p.ips, want) {
			return p.name
		}
	}
	return ""
}

// FromDeviceID names the architecture with a PCI device id, or returns "".
func FromDeviceID(id uint32) string {
	for _, p := range products {
		for _, s := range p.devices {
			if s.first <= id && id <= s.last {
				return p.name
			}
		}
	}
	return ""
}

// FromProductFamily names the architecture with a value of the driver's
// PRODUCT_FAMILY enumeration, as native binaries record it, or returns "".
func FromProductFamily(family uint32) string {
	for _, p := range products {
		if p.family == family && family != 0 {
			return p.name
		}
	}
	return ""
}
