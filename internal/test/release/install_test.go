package release

import (
	"bytes"
	"debug/buildinfo"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func TestAUserInstallsTheCommandAndRunsAKernel(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds Hoist three times")
	}
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("HOIST_TEST_STRICT") != "1" {
		t.Skip("git is not installed")
	}
	user := shell{dir: snapshot(t)}.with("GOWORK=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0")

	// The real module cache serves Hoist's requirements, as a proxy. The routes share a
	// new cache and a version, so that the same code is compiled once. Each fetches Hoist for itself.
	user.run(t, "go", "mod", "download")
	user.run(t, "go", "mod", "download", "-C", "cluster")
	// Together, the modules select versions that neither does alone.
	checkout.with(workspace(t)).run(t, "go", "mod", "download")
	server := startNATS(t)
	requirements := fileURL(filepath.Join(strings.TrimSpace(user.run(t, "go", "env", "GOMODCACHE")), "cache", "download"))
	// All that is in the new cache is compiled anew, so it is not optimized. The standard library is shared as it is.
	const flags = "-modcacherw '-gcflags=github.com/...=-N -l -dwarf=false' '-gcflags=golang.org/...=-N -l -dwarf=false' -ldflags=-w"
	user = user.with("GOENV=off", "GOMODCACHE="+t.TempDir(), "GOFLAGS="+flags, "GOPROXY="+requirements,
		"GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOCACHE="+strings.TrimSpace(user.run(t, "go", "env", "GOCACHE")),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+filepath.Join(t.TempDir(), "gitconfig"),
		"HOIST_DEVICE=host", "HOIST_CACHE_DIR="+t.TempDir())

	const version = "v0.1.0"
	t.Run("from a module zip", func(t *testing.T) {
		project := install(t, user.with("GOPROXY="+proxyOf(t, user.dir, version)+","+requirements), version)
		installCluster(t, project, server, hoist+"@latest", cluster+"@latest")
	})
	t.Run("from a git URL", func(t *testing.T) {
		forgetHoist(t, user)
		user.run(t, "git", "config", "--global", "url."+repositoryOf(t, user, version)+".insteadOf", "https://"+hoist)
		project := install(t, user.with("GOPRIVATE="+hoist), version)
		installCluster(t, project, server, hoist+"@latest", cluster+"@latest")
	})
	t.Run("cluster alone from a git URL with history", func(t *testing.T) {
		required := requiredHoist(t)
		user := user.with("GOPRIVATE="+hoist, "GIT_CONFIG_GLOBAL="+filepath.Join(t.TempDir(), "gitconfig"))
		user.run(t, "git", "config", "--global", "url."+repositoryAfter(t, user.in(snapshot(t)), required)+".insteadOf", "https://"+hoist)
		project := user.in(t.TempDir())
		project.run(t, "go", "mod", "init", "example.com/alone")
		installCluster(t, project, server, cluster+"@latest")
		assert.Contains(t, project.run(t, "go", "list", "-m", hoist), required)
	})
}

// forgetHoist removes both modules from the shell's module cache.
func forgetHoist(t *testing.T, user shell) {
	cache := strings.TrimSpace(user.run(t, "go", "env", "GOMODCACHE"))
	for _, folder := range []string{cache, filepath.Join(cache, "cache", "download")} {
		require.NoError(t, os.RemoveAll(filepath.Join(folder, "github.com", "hoist-gpu")))
	}
}

// install does what the README tells a user to, and returns a shell in the user's module.
func install(t *testing.T, user shell, version string) shell {
	bin := t.TempDir()
	user = user.in(t.TempDir()).with("GOBIN=" + bin)
	user.run(t, "go", "install", hoist+"/cmd/hoist@"+version)
	command := program(t, bin, "hoist")
	info, err := buildinfo.ReadFile(command)
	require.NoError(t, err)
	assert.Equal(t, version, info.Main.Version)
	assert.Contains(t, user.run(t, command, "devices"), "host:0")

	user.run(t, "go", "mod", "init", "example.com/saxpy")
	for _, name := range []string{"kernel.go", "main.go"} {
		write(t, filepath.Join(user.dir, name), read(t, "examples/saxpy/"+name))
	}
	user.run(t, "go", "get", "-tool", hoist+"/cmd/hoist@"+version)
	user.run(t, "go", "generate")
	assert.Contains(t, user.run(t, command, "inspect", "kernels_gen.hoist"), "Saxpy")
	user.run(t, "go", "install")
	saxpy := program(t, bin, "saxpy")
	assert.Contains(t, user.run(t, saxpy), "verified")

	info, err = buildinfo.ReadFile(saxpy)
	require.NoError(t, err)
	for _, linked := range info.Deps {
		assert.Contains(t, append(slices.Clone(libraryModules), hoist), linked.Path)
	}
	return user
}

// snapshot copies the working tree, committed or not, and returns the copy's folder.
func snapshot(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range files(t) {
		// Test binaries and profiles are ignored by git, and large. In a linked work tree, .git is a file.
		if ext := filepath.Ext(name); ext != ".test" && ext != ".prof" && name != ".git" {
			write(t, filepath.Join(dir, name), read(t, name))
		}
	}
	return dir
}

// proxyOf returns the URL of a module proxy that has dir as that version of both modules.
func proxyOf(t *testing.T, dir, version string) string {
	proxy := t.TempDir()
	for path, folder := range map[string]string{hoist: ".", cluster: "cluster"} {
		var archive bytes.Buffer
		require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, filepath.Join(dir, folder)))
		for name, text := range map[string]string{
			"list":            version + "\n",
			version + ".info": `{"Version": "` + version + `"}`,
			version + ".mod":  read(t, folder+"/go.mod"),
			version + ".zip":  archive.String(),
		} {
			write(t, filepath.Join(proxy, path, "@v", name), text)
		}
	}
	return fileURL(proxy)
}

// repositoryOf commits the shell's folder with a tag, and returns the URL of a bare clone.
func repositoryOf(t *testing.T, tree shell, tag string) string {
	initRepository(t, tree)
	commit(t, tree)
	tree.run(t, "git", "tag", tag)
	bare := filepath.Join(t.TempDir(), "hoist.git")
	tree.run(t, "git", "clone", "--bare", ".", bare)
	return fileURL(bare)
}

func initRepository(t *testing.T, tree shell) {
	// Within a hook, variables point git at the real repository.
	for _, variable := range strings.Fields(tree.run(t, "git", "rev-parse", "--local-env-vars")) {
		t.Setenv(variable, "")
		require.NoError(t, os.Unsetenv(variable))
	}
	tree.run(t, "git", "init")
}

func commit(t *testing.T, tree shell) {
	tree.run(t, "git", "add", ".")
	tree.run(t, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Release")
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// program finds an executable, whose name on Windows has a suffix.
func program(t *testing.T, dir, name string) string {
	path, err := exec.LookPath(filepath.Join(dir, name))
	require.NoError(t, err)
	return path
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}
