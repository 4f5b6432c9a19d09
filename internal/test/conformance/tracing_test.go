package conformance_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestTracingLogsEachCallAtTheDebugLevelAlone(t *testing.T) {
	needGPU(t)
	checkLeaks(t)
	traced := func(level slog.Level) *bytes.Buffer {
		var log bytes.Buffer
		eng := must(engine.Open(engine.Options{Logger: slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: level}))}))(t)
		s := must(eng.NewStream())(t)
		kernel := must(must(eng.Load(features.Portable("launches")...))(t).Kernel("unpack"))(t)
		require.NoError(t, s.Launch(kernel, kernels.Over(0), [5]byte{}, nil))
		require.NoError(t, eng.Close())
		return &log
	}
	assert.Empty(t, traced(slog.LevelInfo).String())

	results := map[string]string{}
	for line := range strings.Lines(traced(slog.LevelDebug).String()) {
		var record struct {
			Msg, Call, Result string
			Took              *time.Duration
		}
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		if record.Msg == "driver call" {
			assert.NotNil(t, record.Took, line)
			results[record.Call] = record.Result
		}
	}
	calls, success := []string{"zeDeviceGet", "zeModuleCreate", "zeKernelCreate", "zeModuleDestroy"}, "ZE_RESULT_SUCCESS"
	if !onLevelZero() {
		calls, success = []string{"cuDeviceGet", "cuModuleLoadDataEx", "cuModuleGetFunction", "cuModuleUnload"}, "CUDA_SUCCESS"
	}
	for _, call := range calls {
		assert.Equal(t, success, results[call], call)
	}
}
