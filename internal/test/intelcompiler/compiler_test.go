package intelcompiler

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices/levelzero"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/diskcache"
	"github.com/hoist-gpu/hoist/internal/driver"
)

var (
	errRefused = errors.New("the compiler refused the module")
	errCrashed = errors.New("the compiler crashed")
	errHung    = errors.New("the compiler did not finish")
)

const (
	// refusedStatus is the exit status of igc-build after an ordinary failure.
	refusedStatus = 10
	// crashReport is in the log when the compiler has caught a signal of its own.
	crashReport = "Internal Compiler Error"
	buildLimit  = 15 * time.Minute
)

// igc is Intel's compiler. It builds modules as Intel's driver would for Hoist.
type igc struct {
	program string
	// device is one of the test driver's, and only chooses the build flags.
	device driver.NativeBuilder
	// built holds the binaries of earlier runs. They are checked again each time.
	built diskcache.Cache
}

func openCompiler(t *testing.T) *igc {
	t.Helper()
	program := os.Getenv("HOIST_TEST_IGC_BUILD")
	if program == "" {
		t.Skip("needs scripts/test intel-compiler")
	}
	found, err := driver.Backends[levelzero.Name](driver.Config{})
	require.NoError(t, err)
	require.NotEmpty(t, found)
	for _, d := range found {
		t.Cleanup(func() { assert.NoError(t, d.Close()) })
	}
	built := diskcache.Cache{Dir: filepath.Join(filepath.Dir(program), "built"), Limit: 1 << 30}
	return &igc{program: program, device: found[0].(driver.NativeBuilder), built: built}
}

// flags returns those that Hoist passes with img, which a fingerprint ends with, in quotes.
func (c *igc) flags(t *testing.T, img *images.Image) string {
	t.Helper()
	without := c.device.Fingerprint(&driver.Build{})
	with := c.device.Fingerprint(&driver.Build{Images: []*images.Image{img}})
	flags, err := strconv.Unquote(strings.TrimPrefix(with, without+" "))
	require.NoError(t, err, "the fingerprint %s does not end with the build flags", with)
	return flags
}

// build returns the native binary of a module. An error holds the compiler's log.
func (c *igc) build(t *testing.T, target chip, flags string, module []byte) ([]byte, error) {
	t.Helper()
	arguments := target.arguments(flags)
	key := sha256.Sum256(append(fmt.Appendf(nil, "%q", arguments), module...))
	if binaries := c.built.Get(key); binaries != nil {
		return binaries[0], nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), buildLimit)
	defer cancel()
	dir := t.TempDir()
	output := filepath.Join(dir, "native")
	cmd := exec.CommandContext(ctx, c.program, append(arguments, output)...)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(module)
	// The compiler takes settings from the environment, and the test driver's libraries are not for it.
	cmd.Env = []string{}
	log, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "igc-build did not start: %v", err)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w in %v: %s", errHung, buildLimit, log)
	case bytes.Contains(log, []byte(crashReport)):
		return nil, fmt.Errorf("%w: %s", errCrashed, log)
	case cmd.ProcessState.ExitCode() == refusedStatus:
		return nil, fmt.Errorf("%w: %s", errRefused, log)
	case err != nil:
		return nil, fmt.Errorf("%w (%v): %s", errCrashed, err, log)
	}
	native, err := os.ReadFile(output)
	if err != nil {
		return nil, fmt.Errorf("%w (it ended the process without a binary): %s", errCrashed, log)
	}
	require.NoError(t, c.built.Put(key, [][]byte{native}))
	return native, nil
}
