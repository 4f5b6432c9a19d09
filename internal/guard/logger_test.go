package guard_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/guard"
)

func TestAGuardedLoggerPassesOnRecordsLevelsAndAttributes(t *testing.T) {
	var out strings.Builder
	log := guard.Logger(slog.New(slog.NewTextHandler(&out, nil)))
	log.With("device", 1).WithGroup("g").Warn("first", "key", 2)
	log.Debug("hidden")
	log.Warn("second")
	assert.Regexp(t, `^.*msg=first device=1 g.key=2\n.*msg=second\n$`, out.String())
}

func TestAGuardedLoggerSurvivesAHandlerWhoseEveryMethodPanics(t *testing.T) {
	log := guard.Logger(slog.New(struct{ slog.Handler }{}))
	assert.NotPanics(t, func() {
		log.With("key", 1).WithGroup("g").Error("text")
		_ = log.Handler().Handle(t.Context(), slog.Record{})
	})
}
