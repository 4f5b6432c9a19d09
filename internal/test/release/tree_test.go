package release

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

const (
	hoist = "github.com/hoist-gpu/hoist"
	// cluster is the second module, in the folder of that name.
	cluster = hoist + "/cluster"
	root    = "../../.."
)

// files lists the working tree, less hidden folders, with slashes. It is walked
// here, and not by a command, so that go test's cache sees every change to it.
func files(t *testing.T) (names []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return string(data)
}

// A source is a Go file of any platform, other than a test.
type source struct {
	name, folder, pkg string
	imports           []string
}

func sources(t *testing.T) (list []source) {
	t.Helper()
	for _, name := range files(t) {
		ignored := strings.Contains("/"+name, "/testdata/") || strings.Contains("/"+name, "/_")
		if ignored || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		require.NoError(t, err)
		s := source{name: name, folder: path.Dir(name), pkg: file.Name.Name}
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			s.imports = append(s.imports, imported)
		}
		list = append(list, s)
	}
	return list
}

// within reports whether name is one of the folders, or lies beneath one.
func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func internal(name string) bool { return strings.Contains("/"+name+"/", "/internal/") }

// publicPackages returns the paths of all that another module can import from the root module.
func publicPackages(t *testing.T) []string {
	t.Helper()
	found := map[string]bool{}
	for _, s := range sources(t) {
		if s.pkg != "main" && !internal(s.folder) && !within(s.folder, "cluster") {
			found[path.Join(hoist, s.folder)] = true
		}
	}
	require.NotEmpty(t, found)
	return slices.Sorted(maps.Keys(found))
}

// workspace returns the setting of GOWORK that makes one build of both modules.
func workspace(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs(root)
	require.NoError(t, err)
	setting := "GOWORK=" + filepath.Join(t.TempDir(), "go.work")
	checkout.with(setting).run(t, "go", "work", "init", dir, filepath.Join(dir, "cluster"))
	return setting
}

// loadTypes compiles packages of either module, and returns their types.
func loadTypes(t *testing.T, paths ...string) []*packages.Package {
	t.Helper()
	config := &packages.Config{Context: t.Context(), Dir: root, Env: append(os.Environ(), workspace(t)), Mode: packages.NeedName | packages.NeedTypes}
	list, err := packages.Load(config, paths...)
	require.NoError(t, err)
	for _, p := range list {
		require.Empty(t, p.Errors, p.PkgPath)
	}
	return list
}

// A shell runs commands in a folder, with additions to the environment.
type shell struct {
	dir string
	env []string
}

var checkout = shell{dir: root}

// run returns a command's standard output, and ends the test if it fails.
func (s shell) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return string(out)
}

func (s shell) in(dir string) shell { return shell{dir, s.env} }

func (s shell) with(env ...string) shell { return shell{s.dir, slices.Concat(s.env, env)} }
