package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// layers is the diagram of docs/internals/architecture.md from the bottom up. A folder
// stands for those beneath it too, unless they are listed. A package imports
// only from earlier rows, and from within its own folder.
var layers = [][]string{
	{"internal/buildtags", "internal/diskcache", "internal/fusing", "internal/hostcopy", "internal/hot", "internal/intelarch", "internal/list", "internal/manifest", "internal/report", "internal/sealed", "internal/sourcemap", "internal/timeline"},
	{".", "images", "internal/fingerprint"},
	{"devices", "internal/layout"},
	{"internal/driver", "internal/guard", "internal/ffi"},
	{"devices/levelzero", "devices/cuda", "devices/host", "internal/workgroup"},
	{"internal/device"},
	{"internal/pool"},
	{"memory"},
	{"internal/program"},
	{"kernels"},
	{"globals"},
	{"queue/internal/sched", "queue/internal/stream"},
	{"queue"},
	{"engine"},
	{"kernels/kerneltest", "internal/library"},
	{"algo"},
	{"internal/compiler"},
	{"internal/compiler/bindgen"},
	{"bench", "cluster"},
	{"cmd", "examples"},
	// The rest serve only tests.
	{"internal/test/headertest", "internal/test/oncpu", "internal/test/testkernels", "internal/test/usermodule", "internal/test/zetest"},
	{"internal/test/fakedriver", "internal/test/rig"},
	{"internal/test/otherlib"},
	{"internal/compiler/language", "internal/compiler/randomkernels", "internal/compiler/stdlib", "internal/test/conformance", "internal/test/release", "internal/test/reliability", "kernels/philox/internal/noise"},
}

// importers lists, for what the layers alone would leave too open, the only files or folders that import it.
var importers = map[string][]string{
	"github.com/ebitengine/purego":       {"internal/ffi", "examples/cublas"},
	"github.com/ianlancetaylor/demangle": {"cmd/hoist"},
	hoist + "/internal/ffi":              {"devices/levelzero", "devices/cuda", "internal/test/zetest", "internal/test/otherlib"},
	"github.com/nats-io":                 {"cluster", "examples/cluster"},
	cluster:                              {"examples/cluster"},
	hoist + "/internal/intelarch":        {"images", "devices/levelzero"},
	hoist + "/devices/levelzero":         {"engine/select.go", "devices/levelzero"},
	hoist + "/devices/cuda":              {"engine/select.go", "devices/cuda"},
	hoist + "/devices/host":              {"engine/select.go"},
	hoist + "/internal/library":          {"algo/internal/call"},
	kerneltest:                           {"kernels/kerneltest", "internal/compiler/randomkernels", "internal/test"},
}

// kerneltest is public, but only tests are meant to link it.
const kerneltest = hoist + "/kernels/kerneltest"

// compiler is what hoist gen is made of, which is no part of the library.
var compiler = []string{"internal/compiler", "internal/compiler/bindgen"}

// layerOf returns the longest folder in layers that holds a package, and its row.
func layerOf(pkg string) (folder string, row int) {
	for i, layer := range layers {
		for _, f := range layer {
			if within(pkg, f) && len(f) > len(folder) {
				folder, row = f, i
			}
		}
	}
	return folder, row
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, s := range sources(t) {
		folder, row := layerOf(s.folder)
		if folder == "" {
			t.Errorf("%s is in no layer: give it one here, and in docs/internals/architecture.md", s.name)
			continue
		}
		for _, imported := range s.imports {
			if pkg, own := strings.CutPrefix(imported, hoist+"/"); own {
				if itsFolder, itsRow := layerOf(pkg); itsFolder != folder && itsRow >= row {
					t.Errorf("%s imports %s, which is not below it", s.name, pkg)
				}
			}
		}
	}
}

func TestOnlyBackEndsReachDriversAndOnlyTheEngineListsBackEnds(t *testing.T) {
	for _, s := range sources(t) {
		for guarded, allowed := range importers {
			if !within(s.name, allowed...) && slices.ContainsFunc(s.imports, func(p string) bool { return within(p, guarded) }) {
				t.Errorf("%s imports %s, which is only for %s", s.name, guarded, strings.Join(allowed, ", "))
			}
		}
	}
}

func TestTheCommandAlgorithmsBenchmarksAndExamplesUseThePublicAPI(t *testing.T) {
	for _, s := range sources(t) {
		if !within(s.folder, "cmd", "bench", "examples", "algo", "cluster") {
			continue
		}
		for _, imported := range s.imports {
			pkg, own := strings.CutPrefix(imported, hoist+"/")
			// The command may use the compiler, for hoist gen, and packages of its own.
			forCommand := within(s.folder, "cmd") && (slices.Contains(compiler, pkg) || within(pkg, "cmd"))
			// The algorithms have packages of their own too, and one hook.
			forAlgo := within(s.folder, "algo") && within(pkg, "algo", "internal/library")
			forBench := within(s.folder, "bench") && within(pkg, "bench")
			if own && internal(pkg) && !forCommand && !forAlgo && !forBench {
				t.Errorf("%s imports %s, which users cannot", s.name, pkg)
			}
		}
	}
}

// libraryModules are all that a program gets by importing the library.
var libraryModules = []string{
	"github.com/alitto/pond/v2", "github.com/ebitengine/purego", "github.com/klauspost/compress",
	"github.com/pierrec/lz4/v4", "golang.org/x/sync", "golang.org/x/sys", "golang.org/x/text",
}

func TestKerneltestLinksOnlyIntoProgramsThatImportIt(t *testing.T) {
	programs := append(libraryPackages(t), "./cmd/hoist", "./examples/...")
	for pkg := range strings.FieldsSeq(checkout.run(t, "go", append([]string{"list", "-deps"}, programs...)...)) {
		assert.False(t, within(pkg, kerneltest), "a program that does not import kerneltest links %s", pkg)
	}
}

func TestKerneltestLinksNothingOfTheCompiler(t *testing.T) {
	for pkg := range strings.FieldsSeq(checkout.run(t, "go", "list", "-deps", kerneltest)) {
		assert.False(t, within(strings.TrimPrefix(pkg, hoist+"/"), compiler...), "kerneltest links %s", pkg)
	}
}

// libraryPackages returns the public packages that are not for tests.
func libraryPackages(t *testing.T) []string {
	return slices.DeleteFunc(publicPackages(t), func(pkg string) bool { return pkg == kerneltest || pkg == hoist+"/kernels/gentest" })
}

func TestTheLibraryLinksNothingOfTheCompilerOrTheCommand(t *testing.T) {
	list := append([]string{"list", "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}"}, libraryPackages(t)...)
	for _, system := range []string{"linux", "windows", "darwin"} {
		for line := range strings.Lines(checkout.with("GOOS="+system, "CGO_ENABLED=0").run(t, "go", list...)) {
			pkg, module, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch module {
			case "":
				assert.False(t, within(pkg, "go", "testing"), "on %s the library links %s", system, pkg)
			case hoist:
				assert.False(t, within(strings.TrimPrefix(pkg, hoist+"/"), compiler...), "on %s the library links %s", system, pkg)
			default:
				assert.Contains(t, libraryModules, module, "on %s the library links %s", system, pkg)
			}
		}
	}
}

// Otherwise a user's go.sum would need more lines once hoist gen has run.
func TestTheGeneratedTestNeedsNoOtherModule(t *testing.T) {
	modules := checkout.run(t, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./kernels/gentest")
	assert.Equal(t, []string{hoist}, slices.Compact(strings.Fields(modules)))
}

// clusterModules are what a program gets by importing cluster, beyond the library's. NATS's server is not among them.
var clusterModules = []string{
	cluster, "github.com/fxamacker/cbor/v2", "github.com/x448/float16",
	"github.com/nats-io/nats.go", "github.com/nats-io/nkeys", "github.com/nats-io/nuid", "golang.org/x/crypto",
}

func TestClusterLinksOnlyTheClientOfNATSAndACodec(t *testing.T) {
	linked := checkout.run(t, "go", "list", "-C", "cluster", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}")
	assert.Subset(t, slices.Concat(libraryModules, clusterModules, []string{hoist}), strings.Fields(linked))
	assert.NotContains(t, read(t, "go.mod"), "nats")
}

// A user's go mod tidy loads cluster's tests against any later Hoist, whose internal packages may have moved.
func TestClustersTestsUseThePublicAPI(t *testing.T) {
	imports := checkout.run(t, "go", "list", "-C", "cluster", "-f", `{{join .TestImports " "}} {{join .XTestImports " "}}`)
	for imported := range strings.FieldsSeq(imports) {
		assert.False(t, internal(imported), "cluster's tests import %s", imported)
	}
}
