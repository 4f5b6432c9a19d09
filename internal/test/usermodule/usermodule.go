// Package usermodule makes a Go module that uses this copy of Hoist, for tests
// that generate and build code as a user does.
package usermodule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const hoist = "github.com/hoist-gpu/hoist"

// Module is a folder with a go.mod.
type Module struct {
	Dir string
	// Hoist is the root of the copy that it uses.
	Hoist string
}

// New makes dir a module of that path. The current folder must be inside Hoist.
func New(ctx context.Context, dir, path string) (*Module, error) {
	root, err := new(Module).Run(ctx, "go", "list", "-m", "-f", "{{.Dir}}", hoist)
	if err != nil {
		return nil, err
	}
	m := &Module{Hoist: strings.TrimSpace(root)}
	if m.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	// With Hoist's own requirements, nothing needs to be looked up.
	mod, modErr := os.ReadFile(filepath.Join(m.Hoist, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(m.Hoist, "go.sum"))
	text := fmt.Sprintf("%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", strings.Replace(string(mod), "module "+hoist, "module "+path, 1), hoist, m.Hoist)
	return m, errors.Join(modErr, sumErr, m.Write("go.mod", text), m.Write("go.sum", string(sum)))
}

// Write writes a file, and makes the folders on its way.
func (m *Module) Write(name, text string) error {
	path := filepath.Join(m.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

// Run runs a command in the module, without cgo. An error has all that it printed.
func (m *Module) Run(ctx context.Context, name string, args ...string) (stdout string, err error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = m.Dir, &stderr
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), err
}
