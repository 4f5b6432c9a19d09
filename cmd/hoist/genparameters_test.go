package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const kernelsHeader = "package user\n\nimport \"github.com/hoist-gpu/hoist/kernels\"\n"

func TestGenWritesStructsForTypesThatItCannotNameOrWhoseNamesAreTaken(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	module := strings.TrimSpace(u.goTool("list", "-m"))
	u.write("lib/internal/unit/unit.go", "package unit\n\ntype Metres float32\n")
	u.write("lib/lib.go", "package lib\n\nimport \""+module+`/lib/internal/unit"

type hidden = [2]unit.Metres

type Box[T any] struct{ In T }

type Mesh struct {
	Lengths []unit.Metres
	Boxes   []Box[hidden]
	größe   int
}
`)
	u.write("kernel.go", kernelsHeader+"import \""+module+`/lib"

type (
	Mesh        struct{ Of lib.Mesh }
	KernelsMesh int
	Same        = Mesh
)

//hoist:kernel
func Touch(g kernels.Group, a Mesh, b Same, _ struct{ x []lib.Box[int8] }) {}
`)
	succeed(t, "gen")
	u.write("use.go", `package user

import "github.com/hoist-gpu/hoist/memory"

var _ = KernelsMesh2{Of: KernelsMesh3{Lengths: memory.Buffer[float32]{}, Boxes: memory.Buffer[struct{ In [2]float32 }]{}}}
`)
	u.goTool("vet", ".")
	assert.Contains(t, u.read("kernels_gen.go"), "a KernelsMesh2, b KernelsMesh2, ")
	succeed(t, "gen", "--check")
}

func TestGenTakesNoConstraintFromAHelperThatHasOnlyALoopsDirective(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	u.write("fill.go", fillKernel)
	u.write("helper.go", "//go:build !plan9\n\npackage user\n\nfunc helper() {\n\t//hoist:unroll\n\tfor range 2 {\n\t}\n}\n")
	succeed(t, "gen")
	assert.NotContains(t, u.read("kernels_gen.go"), "//go:build")
}

func TestGenRefusesLargeVariablesThatLeaveNoRoomForTheirParameters(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	const kernel = `
//hoist:kernel group=1 unchecked
func Crowded(g kernels.Group, values [%d]int64, x []int32) {
	var a [13000]int32
	a[x[0]] = 1
	x[0] = a[x[1]]
}
`
	u.write("kernel.go", kernelsHeader+fmt.Sprintf(kernel, 125))
	succeed(t, "gen")
	u.write("kernel.go", kernelsHeader+fmt.Sprintf(kernel, 126))
	fail(t, "kernel.go:6:6: 1 of the group's variables in Crowded need a parameter each", "gen")
}
