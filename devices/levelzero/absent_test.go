//go:build !hoist_nogpu && linux && (amd64 || arm64)

package levelzero

import (
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

func TestTheRenderNodesExplainAMissingGPU(t *testing.T) {
	machine := func(vendors ...string) fs.FS {
		root := fstest.MapFS{}
		for i, vendor := range vendors {
			node := []string{"renderD128", "renderD129"}[i]
			root["dev/dri/"+node] = new(fstest.MapFile)
			root["sys/class/drm/"+node+"/device/vendor"] = &fstest.MapFile{Data: []byte(vendor + "\n")}
		}
		return root
	}
	explain := func(root fs.FS, result error) string {
		return strings.Join(explainRenderNodes(root, func(string) error { return result }), "")
	}
	assert.Contains(t, explain(machine(), nil), "--device /dev/dri")
	assert.Contains(t, explain(machine("0x10de"), nil), "no GPU in /dev/dri is Intel's")
	assert.Contains(t, explain(machine(intelVendor, "0x10de"), syscall.EACCES), "join the group")
	assert.Contains(t, explain(machine(intelVendor), syscall.EIO), "dmesg")
	assert.Empty(t, explain(machine("0x10de", intelVendor), nil))
}

func TestTheDriversFilesExplainAMissingGPU(t *testing.T) {
	for list, want := range map[string]string{
		",":                                   "ZE_ENABLE_ALT_DRIVERS names no driver; unset it",
		filepath.Join(t.TempDir(), "gone.so"): "library not found",
		headertest.Library(t, "../../internal/ffi/testdata/probe.c"): "it is the wrong library",
	} {
		t.Setenv("ZE_ENABLE_ALT_DRIVERS", list)
		assert.Contains(t, explainNoGPU(nil), want)
	}
}

func TestAnAffinityMaskIsQuoted(t *testing.T) {
	t.Setenv("ZE_ENABLE_ALT_DRIVERS", "")
	t.Setenv("ZE_AFFINITY_MASK", "9")
	assert.Contains(t, explainNoGPU(nil), `ZE_AFFINITY_MASK="9" may hide every GPU`)
}
