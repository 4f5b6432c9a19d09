package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const pickKernel = `package user

import "github.com/hoist-gpu/hoist/kernels"

//hoist:kernel group=32
func Pick(g kernels.Group, x []int32) {
	var tile [32]int32
	for it := range g.Items() {
		tile[it.Local()] = at(x, it.Global())
	}
	for it := range g.Items() {
		fixed, picked := [2]int32{1, 2}, [4]int32{}
		picked[tile[31-it.Local()]&3] = fixed[1]
		x[it.Global()] = 6 / picked[0]
	}
}

func at(x []int32, i int) int32 { return x[i] }
`

func TestGenReportsWhatAKernelCosts(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	u.write("pick.go", pickKernel)
	const want = `kernel user.Pick
  group memory: 128 bytes
  item memory: 16 bytes
  barriers: 1
  checks: 3
    pick.go:18 < pick.go:9: index out of range
    pick.go:14: index out of range
    pick.go:14: integer divide by zero
  not in registers: 2
    pick.go:7: tile is indexed by a variable (128 bytes for the group)
    pick.go:12: picked is indexed by a variable (16 bytes for each item)
`
	assert.Equal(t, want, succeed(t, "gen", "--report"))
	assert.Equal(t, want, succeed(t, "gen", "--check", "--report", "./..."))
	fail(t, "--report is for a Go package", "gen", "--report", u.image("control.spv"))
}
