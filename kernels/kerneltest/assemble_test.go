package kerneltest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/headertest"
	"github.com/hoist-gpu/hoist/kernels"
)

// assembly is the text of a kernel "k", whose parameters %a and %b point to
// integers of the given bits, or of 32. See testdata/kernel.spvasm for what it can use.
type assembly struct {
	bits string
	// Declarations go before the function, and variables at its start.
	declarations, variables, body string
}

// assemble returns the module, which spirv-val has accepted.
func (r *rig) assemble(a assembly) []byte {
	r.Helper()
	if a.bits == "" {
		a.bits = "32"
	}
	frame := string(must(os.ReadFile("testdata/kernel.spvasm"))(r))
	text := strings.NewReplacer("DECLARATIONS", a.declarations, "VARIABLES", a.variables, "BODY", a.body).Replace(frame)
	dir := r.TempDir()
	r.ok(os.WriteFile(filepath.Join(dir, "k.spvasm"), []byte(strings.ReplaceAll(text, "BITS", a.bits)), 0o600))
	for _, args := range [][]string{{"spirv-as", "k.spvasm", "-o", "k.spv"}, {"spirv-val", "k.spv"}} {
		path, err := exec.LookPath(args[0])
		if err != nil {
			headertest.Skip(r, args[0]+" is not installed")
		}
		cmd := exec.CommandContext(r.ctx, path, append(args[1:], "--target-env", "spv1.2")...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(r, err, "%s", output)
	}
	return must(os.ReadFile(filepath.Join(dir, "k.spv")))(r)
}

// assembled returns a function that launches the kernel.
func (r *rig) assembled(a assembly) func(grid kernels.Grid, a, b any) error {
	r.Helper()
	p := r.load(r.assemble(a))
	return func(grid kernels.Grid, a, b any) error { return r.launch(p, "k", grid, a, b) }
}
