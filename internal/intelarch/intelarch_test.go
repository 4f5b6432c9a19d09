package intelarch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryRouteGivesAChipTheSameName(t *testing.T) {
	for _, chip := range []struct {
		product, name      string
		ip, device, family uint32
	}{
		{"Iris Xe", "tgllp", 0x03000000, 0x9a49, 29},
		{"UHD 770", "adl-s", 0x03008000, 0xa780, 31},
		{"Iris Xe MAX", "dg1", 0x03028000, 0x4905, 1210},
		{"Arc A770", "acm-g10", 0x030dc008, 0x56a0, 1270},
		{"Arc A380", "acm-g10", 0x030e0005, 0x56a5, 1270},
		{"Max 1550", "pvc", 0x030f0007, 0x0bd5, 1271},
		{"Meteor Lake H", "mtl", 0x0311c004, 0x7d55, 1272},
		{"Arrow Lake S", "mtl", 0x03118004, 0x7d67, 1273},
		{"Arc B580", "bmg", 0x05004000, 0xe20b, 1274},
		{"Lunar Lake", "lnl", 0x05010004, 0x64a0, 1275},
		{"Arc B390", "ptl", 0x07800004, 0xb080, 1300},
	} {
		assert.Equal(t, chip.name, FromIPVersion(chip.ip), chip.product)
		assert.Equal(t, chip.name, FromDeviceID(chip.device), chip.product)
		assert.Equal(t, chip.name, FromProductFamily(chip.family), chip.product)
	}
}

func TestChipsOfUnknownFamilyHaveNames(t *testing.T) {
	for name, chip := range map[string]struct{ ip, device uint32 }{
		"nvl-s": {30<<22 | 4<<14, 0xd740}, "nvl-p": {35<<22 | 10<<14, 0xd750}, "cri": {35<<22 | 11<<14, 0x674c},
	} {
		assert.Equal(t, name, FromIPVersion(chip.ip))
		assert.Equal(t, name, FromDeviceID(chip.device))
	}
}

func TestUnknownNumbersHaveNoName(t *testing.T) {
	for _, n := range []uint32{0, 0xffffffff} {
		assert.Empty(t, FromIPVersion(n))
		assert.Empty(t, FromDeviceID(n))
		assert.Empty(t, FromProductFamily(n))
	}
}
