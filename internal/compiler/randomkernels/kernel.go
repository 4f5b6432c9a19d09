// Package randomkernels tests the kernel compiler against Go's own, with
// seeded random kernels whose results Go defines exactly.
//
// Package compare runs them as Go, on the checking device and on a GPU. Command
// build makes a program of that, which needs no Go where it runs:
//
//	go run ./internal/compiler/randomkernels/build -seed 1 -n 2000 -o fuzz
//	HOIST_DEVICE=cuda ./fuzz
//
// A kernel depends only on the seed and its number, so -only 17 -keep DIR
// leaves kernel 17 alone in a module, with its SPIR-V and PTX.
//
// Every kernel has arithmetic, control flow, helpers and item loops. It also has
// a few features, which features.go lists. No kernel has a race, or reads memory
// that nothing wrote. A feature for the whole group writes a phase, which is a
// block with item loops and buffers of its own.
package randomkernels

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
)

const (
	// Groups is the number of groups in a launch.
	Groups = 3
	// Row is the number of results of each group, and then of each item.
	Row = 8
	// inputsOfKind is the number of integers, then of float32s, and then of float64s.
	inputsOfKind = 128
)

// groupSizes has whole sub-groups, and last ones of many lengths.
var groupSizes = [][3]int{
	{1, 1, 1}, {7, 1, 1}, {8, 1, 1}, {16, 1, 1}, {32, 1, 1}, {33, 1, 1}, {64, 1, 1}, {64, 1, 1}, {96, 1, 1}, {100, 1, 1}, {128, 1, 1},
	{8, 5, 1}, {16, 4, 1}, {4, 3, 4}, {5, 7, 3},
}

// commonParams takes the type of the input.
const commonParams = "g kernels.Group, input %s, out []uint64, records []lib.Record, texts []lib.Text, scratch kernels.LocalSlice[uint32], trial int"

// Kernel is a random kernel, and what to launch it with. Its parameters are
// Input, the results, Records, Texts, a uint32 of local memory for each item, the trial, and Args.
type Kernel struct {
	// Name is that of the kernel, or of the instance to launch if it is generic.
	Name string
	// Source has the kernel, and the types and functions that only it uses.
	Source string
	// Features names those that it may use.
	Features []string
	// Group is the size of its groups.
	Group [3]int
	// MayFail is set if it has an index, a divisor or the like that is not guarded.
	MayFail bool
	// Trials is the number of launches beyond the first, whose trial is 0. Each runs some code that may fail a check.
	Trials int
	// LoneTrials has those in which only one item or group can fail, so that Go defines the failure.
	LoneTrials []int
	// MayBeRefused is set if it may point to storage from an earlier round of a loop. Its results must be right if it compiles.
	MayBeRefused bool
	// Float64 is set if it may use that type, which some GPUs lack.
	Float64 bool
	Input   []uint64
	// Records and Texts have one for each item.
	Records []lib.Record
	Texts   []lib.Text
	// Args has plain values, a *Buffer for each slice, and a Struct for each struct that has slices.
	Args []any
}

// Generate returns the kernel of that number.
func Generate(seed uint64, number int) *Kernel {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(number))), name: fmt.Sprint("K", number), structs: []*typ{tRecord}}
	g.group = pick(g.Rand, groupSizes...)
	g.favourites = []*typ{pick(g.Rand, integers...), pick(g.Rand, integers...)}
	g.floats = pick(g.Rand, nil, nil, []*typ{tFloat32}, []*typ{tFloat32, tFloat64})
	g.chooseFeatures(number)
	if g.has(Complex) {
		g.floats = []*typ{tFloat32, tFloat64} // Go multiplies even complex64s in float64.
	}
	g.mayOutlive = g.has(rounds) && g.chance(25)
	k := &Kernel{Name: g.name, MayBeRefused: g.mayOutlive, Features: namesOf(g.features), Group: g.group, MayFail: g.chance(15), Float64: len(g.floats) > 1}
	if k.MayFail {
		g.risks, g.mayFail = 2, true
	}
	g.checked = k.MayFail || g.chance(85)
	directive := g.directive()
	g.declareStruct()
	if g.has(tables) {
		g.declareTables()
	}
	for range g.IntN(3) {
		g.budget = 4
		g.declareHelper()
	}
	for range g.IntN(4) {
		t := g.scalarType()
		g.declare(variable{name: g.parameter("a", t.name, g.argument(t)), typ: t})
	}
	if g.chance(20) {
		g.declare(variable{name: g.parameter("a", tRecord.name, g.record()), typ: tRecord})
	}
	head := g.name
	if g.has(generic) {
		var option string
		option, k.Name = g.makeGeneric()
		directive += option
		head += "[T lib.Integer]"
	}
	body := g.kernelBody()
	k.Source = fmt.Sprintf("%s%s\nfunc %s(%s%s) {\n%s}\n", g.decls, directive, head, fmt.Sprintf(commonParams, g.readSlice(tUint64)), g.params, body)
	k.Args, k.Trials = g.args, g.trials
	k.LoneTrials = g.loneTrials
	k.Input = g.inputs()
	for range g.everyone() {
		k.Records = append(k.Records, g.record())
		k.Texts = append(k.Texts, g.text())
	}
	return k
}

func (g *generator) directive() string {
	text := "//hoist:kernel"
	if !g.checked {
		text += " unchecked"
	}
	if g.chance(60) || g.has(large) {
		text += fmt.Sprintf(" group=%dx%dx%d", g.group[0], g.group[1], g.group[2])
	}
	if g.has(registers) {
		text += fmt.Sprint(" registers=", pick(g.Rand, 24, 24+g.IntN(232), 255))
	}
	if g.fastMath {
		text += " fastmath"
	}
	return text
}

func (g *generator) kernelBody() string {
	g.inKernel, g.wholeGroup, g.leave = true, true, func() string { return "return\n" }
	g.vars = append(g.vars, g.tables...)
	text := fmt.Sprintf("in, id := (*[%d]uint64)(input), g.ID()\n", 3*inputsOfKind) + g.results("id")
	text += g.declare(variable{name: g.fresh("v"), typ: g.favourites[0]}) + " := " + g.input(g.favourites[0]) + "\n"
	text += g.groupArrays()
	if g.has(large) {
		text += g.largeArray()
	}
	text += g.topPhases()
	for range pick(g.Rand, 1, 1, 1, 2) {
		if g.budget = 4; g.chance(50) {
			text += g.statements(2)
		}
		g.budget = 8
		text += g.itemLoop()
	}
	return text + g.observe(0) + g.eachElement(func(element variable) string {
		p := g.part(element, (*typ).isScalar, -1)
		return g.mix(p.name, p.typ)
	})
}

func (g *generator) inputs() []uint64 {
	in := make([]uint64, 3*inputsOfKind)
	for i := range inputsOfKind {
		f := floatEdge(g.Rand)
		if g.chance(12) {
			f = pick(g.Rand, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-1022)
		}
		in[i], in[inputsOfKind+i], in[2*inputsOfKind+i] = edge(g.Rand), uint64(math.Float32bits(float32(f))), math.Float64bits(f)
	}
	return in
}

func (g *generator) record() lib.Record {
	e := func() uint64 { return edge(g.Rand) }
	return lib.Record{F0: int8(e()), F1: e(), F2: [3]int16{int16(e()), int16(e()), int16(e())}, F3: g.chance(50), F4: float32(floatEdge(g.Rand)), F5: uint8(e())}
}

func (g *generator) text() (text lib.Text) {
	for i := range text {
		text[i] = g.letter()
	}
	return text
}
