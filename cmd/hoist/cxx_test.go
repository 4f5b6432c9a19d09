package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler/bindgen"
)

const cxxImage = "testdata/cxx.ptx"

const ptxHeader = ".version 7.0\n.target sm_70\n.address_size 64\n"

// ptxWith returns a module of empty kernels.
func ptxWith(symbols ...string) string {
	text := ptxHeader
	for _, symbol := range symbols {
		text += ".visible .entry " + symbol + "() { ret; }\n"
	}
	return text
}

// cxxMethods generates bindings, and returns the C++ name that each second method is for.
func cxxMethods(u user, image string) map[string]string {
	succeed(u.t, "gen", "--package", "user", "--type", "K", image)
	methods := map[string]string{}
	for _, match := range regexp.MustCompile(`// (\w+) .* the C\+\+ \w+ "(.*)"\.`).FindAllStringSubmatch(u.read("k_gen.go"), -1) {
		methods[match[1]] = match[2]
	}
	return methods
}

func TestGenNamesMethodsAsTheCXXSourceDoes(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	assert.Equal(t, map[string]string{
		"Halve": "halve(float*)", "FxHalve": "fx::halve(float*)", "FxBlur": "fx::blur(int*)", "FxTotal": "fx::total",
		"ScaleFloatPtr": "scale(float*)", "ScaleIntPtr": "scale(int*)", "CloseIntPtr": "close(int*)",
		"Bump4": "bump<4>(int*)", "BumpNeg4": "bump<-4>(int*)", "TileFloat16x8x1": "tile<float, 16u, 8u, 1u>(float*)",
		"Hidden": "(anonymous namespace)::hidden(int*)",
	}, cxxMethods(u, filepath.Join(u.Hoist, "cmd", "hoist", cxxImage)))

	u.write("use_test.go", `package user

import (
	"testing"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var _, _ = (*K).ZN2fx5totalE, (*K).FxTotal

func TestBothNamesLaunch(t *testing.T) {
	eng, _ := engine.Open(engine.Options{Devices: "host"})
	ran := ""
	p, _ := LoadK(eng, func(src *kernels.Source) {
		src.Funcs["_Z5scalePf"] = func(kernels.Group, []float32) { ran += "float " }
		src.Funcs["_Z5scalePi"] = func(kernels.Group, []float32) { ran += "int " }
	})
	s, _ := queue.NewStream(eng.Devices()[0])
	x, _ := memory.Alloc[float32](s.Device(), 1)
	for _, launch := range []func(*queue.Stream, kernels.Grid, KBuffer) error{p.ScaleIntPtr, p.ScaleFloatPtr, p.Z5scalePi} {
		if err := launch(s, kernels.Over(1), x); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Sync(t.Context()); err != nil || ran != "int float int " {
		t.Fatal(ran, err)
	}
}
`)
	u.goTool("test")
}

func TestCXXMethodsGiveWayAndNeverChangeHands(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	long := strings.Repeat("t", 90)
	u.write("own.go", "package user\n\nfunc (k *K) Wrapped() {}\n")
	symbols := []string{
		"plain", "_Z5plaini", "_Z7wrappedi", "_Z3a_bv", "_ZN1a1bEv", "_Z4oncei",
		"_Z4wideI90" + long + "Evv", "_ZTSZ4mainE4Fill", "_ZL5locali", "_Z99short",
	}
	u.write("k.ptx", ptxWith(symbols...))
	want := map[string]string{
		"PlainInt": "plain(int)", "WrappedInt": "wrapped(int)", "AB_f6370d": "a_b()", "AB_207727": "a::b()", "Once": "once(int)",
		"Wide_134ba6": "wide<" + long + ">()", "MainFill": "main::Fill", "Local": "local(int)",
	}
	assert.Equal(t, want, cxxMethods(u, "k.ptx"))
	u.goTool("vet")

	u.write("k.ptx", ptxWith(append([]string{"_Z4oncef"}, symbols...)...))
	delete(want, "Once")
	want["OnceInt"], want["OnceFloat"] = "once(int)", "once(float)"
	assert.Equal(t, want, cxxMethods(u, "k.ptx"))
}

func TestStructsOfCXXKernelsGetASecondName(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	// A name of the same length keeps the module whole.
	u.write("k.spv", strings.ReplaceAll(u.read(u.image("signatures-translated.spv")), "structs", "_Z3mixv"))
	succeed(t, "gen", "--package", "user", "k.spv")
	u.write("use.go", "package user\n\nvar _ KZ3mixvArg1 = KMixArg1{}\n")
	u.goTool("vet")
}

func TestRunFindsAKernelByItsCXXName(t *testing.T) {
	for name, symbol := range map[string]string{
		"_Z5halvePf": "_Z5halvePf", "halve": "_Z5halvePf", "::halve": "_Z5halvePf", "fx::halve": "_ZN2fx5halveEPf",
		"blur": "_ZN2fx4blurEPi", "scale(int *)": "_Z5scalePi", "bump<-4>": "_Z4bumpILin4EEvPi", "bump<4>(int*)": "_Z4bumpILi4EEvPi",
		"tile": "_Z4tileIfLj16ELj8ELj1EEvPT_", "hidden": "_ZN12_GLOBAL__N_16hiddenEPi",
		"(anonymous namespace)::hidden(int*)": "_ZN12_GLOBAL__N_16hiddenEPi",
	} {
		// The complaint about the arguments names the kernel, and needs no GPU.
		fail(t, "want the 1 of "+symbol+"(", "run", cxxImage, name, "--items", "1")
	}
	fail(t, "ambiguous: name one of\n\tscale(float*), or _Z5scalePf\n\tscale(int*), or _Z5scalePi\n", "run", cxxImage, "scale", "--items", "1")
	fail(t, "ambiguous: name one of\n\tbump<4>(int*), or ", "run", cxxImage, "bump", "--items", "1")
	for _, name := range []string{"alve", "::blur", "fx::total"} {
		fail(t, "not found: the file has\n\tbump<4>(int*), or ", "run", cxxImage, name, "--items", "1")
	}
}

func TestRunLaunchesAKernelByItsCXXName(t *testing.T) {
	dev := needExecution(t)
	image := cxxImage
	if dev.Backend == "levelzero" {
		file, err := images.Parse(content(t, packedKernels(t)))
		require.NoError(t, err)
		image = scratchFile(t, []byte(strings.ReplaceAll(string(file.Images[1].Data), "load_or", "_Z3getv")))
	}
	out := fileOf[uint32](t, 5)
	if image == cxxImage {
		succeed(t, "run", image, "bump<4>", "--items", "1", "--group", "1", "inout:"+out)
	} else {
		succeed(t, "run", image, "get", "--items", "1", "null", "u32:9", "inout:"+out)
	}
	assert.Equal(t, []uint32{9}, valuesIn[uint32](t, out))
}

// doublingSymbol has parameters that each hold the one before twice.
func doublingSymbol(name string, levels int) string {
	symbol := fmt.Sprintf("_Z%d%sIiEv1AIT_E", len(name), name)
	for i := range levels {
		last := "S" + strings.ToUpper(strconv.FormatInt(int64(i+2), 36)) + "_"
		symbol += "S0_I" + last + last + "E"
	}
	return symbol
}

func TestSymbolsThatAreDamagedOrUnreadableCostOnlyTheirOwnNames(t *testing.T) {
	deep := "_Z1c" + strings.Repeat("P", 1<<20) + "i"
	names := cxxNames(&cobra.Command{}, []string{"_Z1Av", "_Z99short", deep, doublingSymbol("d", 10), "_Z5halvePf"})
	assert.Equal(t, map[string]bindgen.CXXName{
		"_Z1Av":      {Plain: "A", Name: "A", Params: "()"},
		"_Z5halvePf": {Plain: "halve", Name: "halve", Params: "(float*)"},
	}, names)
}

// The command needs a process of its own here, since it leaves the demangler running.
func TestSymbolsThatTakeForEverLeaveTheMangledMethods(t *testing.T) {
	genNeedsNoDevice(t)
	command := buildCommand(t)
	backtracking := []string{"_Z1bIiEv" + strings.Repeat("N1AcvT_I", 60) + "i" + strings.Repeat("EE", 60)}
	var doubling []string
	for i := range 100 {
		doubling = append(doubling, doublingSymbol(fmt.Sprint("k", i), 60))
	}
	for _, symbols := range [][]string{backtracking, doubling} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "k.ptx"), []byte(ptxWith(append(symbols, "_Z1Av")...)), 0o600))
		o := runProcess(t, dir, command, "gen", "--package", "p", "k.ptx")
		require.Zero(t, o.status, o.stderr)
		assert.Equal(t, 1, strings.Count(o.stderr, "left out all C++ names"), o.stderr)
		bindings := string(content(t, filepath.Join(dir, "k_gen.go")))
		assert.Contains(t, bindings, ") Z1Av(")
		assert.NotContains(t, bindings, "C++")
	}
}
