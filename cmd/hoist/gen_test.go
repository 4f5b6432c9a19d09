package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/usermodule"
)

// user is a module of a user's own, which is the current folder.
type user struct {
	*usermodule.Module
	t *testing.T
}

// newUser starts with a copy of a folder in testdata/gen, if one is named.
func newUser(t *testing.T, folder string) user {
	m, err := usermodule.New(t.Context(), t.TempDir(), "example.com/user")
	require.NoError(t, err)
	if folder != "" {
		require.NoError(t, os.CopyFS(m.Dir, os.DirFS(filepath.Join("testdata", "gen", folder))))
	}
	t.Chdir(m.Dir)
	t.Setenv("GOWORK", "off")
	return user{m, t}
}

func (u user) write(name, text string) { require.NoError(u.t, u.Write(name, text)) }

func (u user) read(name string) string {
	data, err := os.ReadFile(name)
	require.NoError(u.t, err)
	return string(data)
}

func (u user) goTool(args ...string) string {
	u.t.Helper()
	out, err := u.Run(u.t.Context(), "go", args...)
	require.NoError(u.t, err)
	return out
}

func (u user) image(name string) string { return filepath.Join(u.Hoist, "images", "testdata", name) }

func genNeedsNoDevice(t *testing.T) {
	if os.Getenv("HOIST_TEST_DRIVER") != "" {
		t.Skip("uses no device, so it runs only without a test driver")
	}
}

// genBackend returns that of the programs that a test runs.
func genBackend(t *testing.T) string {
	if strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("needs a driver that executes commands")
	}
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
	t.Setenv("HOIST_DEVICE", cmp.Or(os.Getenv("HOIST_DEVICE"), "host"))
	return listDevices(t, "devices", "--json")[0].Backend
}

const fillKernel = `package user

import "github.com/hoist-gpu/hoist/kernels"

//hoist:kernel
func Fill(g kernels.Group, x []float32, v float32) { x[g.ID()] = v }
`

func TestGenIsDeterministicAndCheckSeesEveryChange(t *testing.T) {
	genNeedsNoDevice(t)
	u, outputs := newUser(t, ""), []string{"kernels_gen.go", "kernels_gen.hoist", "kernels_gen_test.go", "out/kernels.ptx", "out/kernels.spv"}
	u.write("fill.go", fillKernel)
	fail(t, filepath.FromSlash("kernels_gen_test.go, out/kernels.ptx"), "gen", "--check", "--emit", "out")
	require.NoFileExists(t, outputs[0])
	require.NoDirExists(t, "out")
	require.Empty(t, succeed(t, "gen", "--emit", "out"))
	require.Contains(t, succeed(t, "inspect", "out/kernels.ptx"), "Fill")

	t.Chdir(filepath.Join(u.Hoist, "cmd", "hoist"))
	elsewhere := newUser(t, "")
	elsewhere.write("fill.go", fillKernel)
	for _, name := range outputs {
		elsewhere.write(name, u.read(filepath.Join(u.Dir, name)))
	}
	elsewhere.write(outputs[0], strings.ReplaceAll(u.read(outputs[0]), "\n", "\r\n"))
	succeed(t, "gen", "--check", "--emit", "out", "example.com/user")

	elsewhere.write("fill.go", strings.Replace(fillKernel, "= v", "= -v", 1))
	fail(t, "kernels_gen.hoist", "gen", "--check", ".")
}

func TestGenReplacesBindingsThatNoLongerCompile(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	u.write("fill.go", fillKernel)
	succeed(t, "gen")
	u.write("fill.go", strings.ReplaceAll(fillKernel, "float32", "int32"))
	_, err := u.Run(t.Context(), "go", "build")
	require.ErrorContains(t, err, "cannot convert Fill")
	_, err = u.Run(t.Context(), "go", "test")
	require.ErrorContains(t, err, "kernels_gen.go is stale, so run go generate")
	succeed(t, "gen")
	u.goTool("build")

	u.write("use.go", `package user

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

func use(p *Kernels, x memory.Buffer[float32]) error { return p.Fill(nil, kernels.Over(1), x, 1) }
`)
	_, err = u.Run(t.Context(), "go", "build")
	require.ErrorContains(t, err, "as memory.Buffer[int32] value in argument to p.Fill")
}

func TestGenAvoidsEveryNameOfThePackage(t *testing.T) {
	genBackend(t)
	u := newUser(t, "collisions")
	u.goTool("generate", ".")
	u.goTool("vet", ".")
	require.Equal(t, "[{0} {10}] [7]\n", u.goTool("run", "."))
}

func TestGenKeepsFilesThatAreNotItsOwn(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	u.write("fill.go", fillKernel)
	for _, name := range []string{"kernels_gen.go", "kernels_gen.hoist", "kernels_gen_test.go", "kernels.ptx", "kernels.spv"} {
		u.write(name, "package user\n")
		fail(t, name+" was not written by hoist gen", "gen", "--emit", ".")
		require.Equal(t, "package user\n", u.read(name))
		require.NoError(t, os.Remove(name))
		require.NoFileExists(t, "kernels_gen.go")
	}
	succeed(t, "gen", u.image("kernels.ptx"))
	fail(t, "has the bindings of foreign images", "gen")
	require.NoError(t, os.Remove("kernels_gen.go"))
	succeed(t, "gen")
	fail(t, "has the bindings of the package's Go kernels", "gen", u.image("kernels.ptx"))
}

func TestGenRefusesImagesThatDisagree(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	u.write("short.ptx", ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry saxpy(.param .f32 a) { ret; }\n")
	fail(t, "disagree about a kernel's parameters", "gen", "--package", "user", u.image("kernels.ptx"), "short.ptx")
}

func TestGenExplainsMistakes(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	saxpy := u.image("saxpy.spv")
	fail(t, "give --package", "gen", saxpy)
	fail(t, `"a-b" cannot be the name of a Go package`, "gen", "--package", "a-b", saxpy)
	u.write("user.go", "package user\n\nfunc LoadSaxpy() {}\n")
	u.write("a_tool.go", "//go:build ignore\n\npackage main\n")
	fail(t, "user.go:3:6: the bindings need the name LoadSaxpy", "gen", saxpy)
	for _, name := range []string{"func", "error", "my_type", "eng", "../Up"} {
		fail(t, "cannot be the name of the bindings' type", "gen", "--type", name, saxpy)
	}
	fail(t, "no function that is marked //hoist:kernel", "gen")
	fail(t, "name the folder of its package", "gen", "user.go")
	fail(t, "missing.spv", "gen", "missing.spv")
	fail(t, "give one package", "gen", ".", saxpy)
	fail(t, "--emit is for a Go package", "gen", "--emit", "out", saxpy)
	fail(t, "--package is for images", "gen", "--package", "user", ".")
	fail(t, "32-bit pointers", "gen", u.image("saxpy-32.spv"))
	u.write("user.go", strings.Replace(fillKernel, "= v", "= make([]float32, len(x))[0]", 1))
	fail(t, "user.go:6:66: make is a heap allocation", "gen")
	require.NoFileExists(t, "kernels_gen.go")
}

func TestBindingsOfEveryFormatCompile(t *testing.T) {
	genNeedsNoDevice(t)
	u := newUser(t, "")
	for _, name := range strings.Fields("signatures.spv signatures.ptx signatures.cubin signatures.zebin kernels.ptx kernels.cubin globals.spv globals.zebin library.spv templates-debug.spv golden.hoist") {
		succeed(t, "gen", "--package", "user", "--type", strings.NewReplacer(".", "", "-", "").Replace(name), u.image(name))
	}
	succeed(t, "gen", filepath.Join(u.Hoist, "internal", "test", "testkernels", "kernels.spv"))
	require.Contains(t, hoist(t, "gen", u.image("texture.spv")).stderr, "left out kernel sample")
	u.goTool("vet")
	require.Contains(t, u.read("signatureszebin_gen.go"), "in memory.Buffer[float32], scratch kernels.LocalMemory[float32], out memory.Buffer[float32]) error")
}

func TestForeignBindingsLaunchWithoutAllocating(t *testing.T) {
	want := "0 6418\n0 6421\n0 121.5\n0 221.5\n0 221.5\n0 221.5\n"
	if genBackend(t) == "levelzero" {
		want += "[8] [2 3 5 7]\n"
	}
	u := newUser(t, "foreign")
	succeed(t, "gen", u.image("signatures.ptx"), u.image("signatures.spv"))
	succeed(t, "gen", "--type", "Loose", u.image("signatures.ptx"))
	succeed(t, "gen", u.image("globals.spv"))
	require.Equal(t, want, u.goTool("run", "."))
}

func TestBindingsOfVersion1StillRun(t *testing.T) {
	genBackend(t)
	require.Equal(t, "[-31 -21 -11 -1 -71 -61 -51 -41] [132 232]\ntrue true\n", newUser(t, "version1").goTool("run", "."))
}

func TestBindingsOfVersion2StillRunAndPassTheirTest(t *testing.T) {
	genBackend(t)
	u := newUser(t, "version2")
	u.goTool("build", "-o", "sample.exe", ".")
	// A kernel prints to standard error.
	out, err := exec.CommandContext(t.Context(), filepath.Join(u.Dir, "sample.exe")).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Equal(t, "[{14 2} {28 4} {42 6}] [112]\ntrue true\nfirst 14 0.5 true\n", string(out))
	require.Contains(t, u.goTool("test", "-v"), "--- PASS: TestKernelsBindingsAreCurrent")
}

func TestCommittedBindingsAreCurrent(t *testing.T) {
	genNeedsNoDevice(t)
	root, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	directive := regexp.MustCompile(`(?m)^//go:generate go (?:tool |run \S*)hoist (gen\b.*)`)
	commands, files := map[string][]string{}, map[string]int{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, "_gen.hoist"):
			files[filepath.Dir(path)]++
		case filepath.Ext(path) == ".go":
			text, err := os.ReadFile(path)
			for _, match := range directive.FindAllSubmatch(text, -1) {
				commands[filepath.Dir(path)] = append(commands[filepath.Dir(path)], string(match[1]))
			}
			return err
		}
		return nil
	}))
	require.NotEmpty(t, commands)
	for dir, count := range files {
		require.Len(t, commands[dir], count, "each image in %s needs a go:generate line", dir)
	}
	for dir, lines := range commands {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Chdir(dir)
			for _, line := range lines {
				succeed(t, append(strings.Fields(line), "--check")...)
			}
		})
	}
}
