package release

import (
	"bufio"
	"debug/buildinfo"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
)

// installCluster gets modules into a user's own, and runs a batch through a NATS server.
func installCluster(t *testing.T, project shell, server string, modules ...string) {
	write(t, filepath.Join(project.dir, "spread", "main.go"), read(t, "internal/test/release/testdata/spread/main.go"))
	project.run(t, "go", append([]string{"get"}, modules...)...)
	// This stands for go mod tidy, which would also fetch what the tests of other modules need.
	project.run(t, "go", "get", "./spread")
	bin := t.TempDir()
	project.run(t, "go", "build", "-o", bin, "./spread")
	spread := program(t, bin, "spread")
	assert.Equal(t, "[1]\n[2 2]\n[3 3 3]\n", project.run(t, spread, server))

	info, err := buildinfo.ReadFile(spread)
	require.NoError(t, err)
	for _, linked := range info.Deps {
		assert.Contains(t, slices.Concat(libraryModules, clusterModules, []string{hoist}), linked.Path)
	}
}

// startNATS runs the server that cluster's tests use, on loopback, and returns its address.
func startNATS(t *testing.T) string {
	bin := t.TempDir()
	checkout.with("CGO_ENABLED=0").run(t, "go", "build", "-C", "cluster", "-o", bin, "github.com/nats-io/nats-server/v2")
	cmd := exec.CommandContext(t.Context(), program(t, bin, "nats-server"), "--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir", t.TempDir())
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "Listening for client connections on "); ok {
			return address
		}
	}
	t.Fatal("the NATS server ended without listening")
	return ""
}

// requiredHoist returns the version of Hoist that cluster requires, which is that of a commit.
func requiredHoist(t *testing.T) string {
	return strings.TrimSpace(checkout.run(t, "go", "list", "-C", "cluster", "-m", "-f", "{{.Version}}", hoist))
}

// repositoryAfter commits the shell's folder on top of a version's commit, with no tag, and returns its URL.
func repositoryAfter(t *testing.T, tree shell, version string) string {
	if exec.Command("git", "-C", root, "rev-parse", "--verify", "--quiet", "ba069bf^{commit}").Run() != nil {
		t.Skip("this copy lacks the history since the first release")
	}
	revision, err := module.PseudoVersionRev(version)
	require.NoError(t, err)
	checkout.run(t, "git", "merge-base", "--is-ancestor", revision, "HEAD")
	objects := checkout.run(t, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
	initRepository(t, tree)
	// This borrows the checkout's history, and changes nothing there.
	write(t, filepath.Join(tree.dir, ".git", "objects", "info", "alternates"), objects)
	tree.run(t, "git", "reset", "--soft", revision)
	commit(t, tree)
	return fileURL(tree.dir)
}
