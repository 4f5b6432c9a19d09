package workgroup

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEF"

func bracket(a, b string) string { return "(" + a + b + ")" }
func join(a, b string) string    { return a + b }
func add[T Number](a, b T) T     { return a + b }

// scattered returns floats of such different sizes that their sum depends on its order.
func scattered(n int) []float32 {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	run := make([]float32, n)
	for i := range run {
		run[i] = float32(math.Ldexp(random.NormFloat64(), random.IntN(12)))
	}
	return run
}

// GPUs combine in the orders that the next two tests spell out.
func TestTreeCombinesNeighboursFirst(t *testing.T) {
	for n, want := range map[int]string{
		1: "a", 2: "(ab)", 3: "((ab)c)", 5: "(((ab)(cd))e)", 7: "(((ab)(cd))((ef)g))",
		11: "((((ab)(cd))((ef)(gh)))((ij)k))",
	} {
		run := strings.Split(letters[:n], "")
		assert.Equal(t, want, Tree(run, bracket))
		assert.Equal(t, letters[:n], strings.Join(run, ""), "the run is left as it was")
	}
}

func TestLadderDoublesItsReachInEachRound(t *testing.T) {
	run := strings.Split("abcdefg", "")
	Ladder(run, bracket)
	assert.Equal(t, []string{"a", "(ab)", "(a(bc))", "((ab)(cd))", "(a((bc)(de)))", "((ab)((cd)(ef)))", "((a(bc))((de)(fg)))"}, run)
}

func TestEveryLengthOfRunIsCombinedInOrder(t *testing.T) {
	for n := 1; n <= Lanes; n++ {
		run := strings.Split(letters[:n], "")
		assert.Equal(t, letters[:n], Tree(run, join))
		assert.Equal(t, letters[:n], ScanFrom(run, ">", join))
		for i, got := range run {
			assert.Equal(t, ">"+letters[:i], got)
		}
	}
}

func TestSumsOfFloatsRoundAsTheGeneralFormsDo(t *testing.T) {
	const first = 0.3
	for n := 1; n <= Lanes; n++ {
		run := scattered(n)
		assert.Equal(t, Tree(run, add), Sum(run), "Sum of %d", n)

		ladder, got := slices.Clone(run), slices.Clone(run)
		Ladder(ladder, add)
		RunningSums(got)
		assert.Equal(t, ladder, got, "RunningSums of %d", n)

		got = slices.Clone(run)
		assert.Equal(t, ladder[n-1], InclusiveSumsFrom(got, first))
		for i := range got {
			assert.Equal(t, first+ladder[i], got[i], "InclusiveSumsFrom of %d", n)
		}

		want, got := slices.Clone(run), slices.Clone(run)
		assert.Equal(t, ScanFrom(want, first, add), SumsFrom(got, first))
		assert.Equal(t, want, got, "SumsFrom of %d", n)
	}
}

func TestSumsOfIntegersWrapAround(t *testing.T) {
	run := []int8{100, 100, 100}
	assert.Equal(t, int8(44), Sum(run))
	assert.Equal(t, int8(44), SumsFrom(run, 1))
	assert.Equal(t, []int8{1, 101, -55}, run)
}

func TestIsFloatLooksAtTheUnderlyingType(t *testing.T) {
	type metres float32
	type count uint8
	assert.True(t, IsFloat[metres]())
	assert.True(t, IsFloat[float64]())
	assert.False(t, IsFloat[count]())
	assert.False(t, IsFloat[int64]())
}
