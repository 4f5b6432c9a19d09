// Package gentest supports the test that hoist gen writes beside its bindings, and
// is not meant to be called by hand. That test fails if the kernels' source has
// changed since their image was compiled.
package gentest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hoist-gpu/hoist/internal/fingerprint"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// dir is the folder of the package under test. It is read before a TestMain can leave it.
var dir, dirErr = os.Getwd()

// T is the part of a *testing.T that Check uses.
type T interface {
	Context() context.Context
	Fatal(args ...any)
	Helper()
	Skip(args ...any)
}

// Bindings is what a generated file holds.
type Bindings struct {
	// File is the generated file's name, in the folder of its package.
	File                  string
	Image                 []byte
	Manifest, Fingerprint string
}

// Check fails t, and says what to run, if the bindings of the package under test
// are stale. It uses no device and no network. It skips t in a test binary that
// has been taken away from its source or from the go command.
func Check(t T, b Bindings) {
	t.Helper()
	if dirErr != nil {
		t.Fatal(dirErr)
	}
	if _, err := os.Stat(filepath.Join(dir, b.File)); errors.Is(err, fs.ErrNotExist) {
		t.Skip("needs the package's source in the current folder")
	}
	why, err := b.whyStale(t.Context())
	switch {
	case errors.Is(err, exec.ErrNotFound):
		t.Skip("needs the go command")
	case err != nil:
		t.Fatal(err)
	case why != "":
		t.Fatal(fmt.Sprintf("%s is stale, so GPUs would run old code: %s\nrun \"go generate\" or \"go tool hoist gen ./...\" in %s", b.File, why, dir))
	}
}

// whyStale returns nothing if the bindings are current.
func (b Bindings) whyStale(ctx context.Context) (string, error) {
	m, err := manifest.Parse(b.Manifest)
	if err != nil {
		return "", fmt.Errorf("the manifest cannot be read: %w", err)
	}
	if m.Image != manifest.Digest(b.Image) {
		return "its image is not the one that it was written for", nil
	}
	// GOPROXY does not hold for private modules, unless GONOPROXY matches none.
	now, err := fingerprint.Take(ctx, dir, "GOPROXY=off", "GONOPROXY=none")
	if err != nil {
		return "", err
	}
	changed, err := now.Changes(b.Fingerprint)
	if err != nil || len(changed) == 0 {
		return "", err
	}
	const most = 8
	if len(changed) > most {
		changed = append(changed[:most], fmt.Sprintf("and %d more", len(changed)-most))
	}
	return "changed or moved: " + strings.Join(changed, ", "), nil
}
