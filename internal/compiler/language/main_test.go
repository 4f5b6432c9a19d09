package language

import (
	"testing"

	"github.com/hoist-gpu/hoist/internal/test/rig"
)

var prog *Kernels

func TestMain(m *testing.M) { rig.Main(m, LoadKernels, &prog) }
