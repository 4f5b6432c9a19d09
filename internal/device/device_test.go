package device

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	_ "github.com/hoist-gpu/hoist/devices/host"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/report"
)

func openDevice(t *testing.T, logger *slog.Logger) *Device {
	t.Helper()
	found, err := driver.Backends["host"](driver.Config{})
	require.NoError(t, err)
	d := New(found[0], &Engine{Config: Config{Logger: logger}}, 0)
	t.Cleanup(func() { d.Close() })
	return d
}

type panickingHandler struct{ slog.Handler }

func (panickingHandler) Enabled(context.Context, slog.Level) bool  { return true }
func (panickingHandler) Handle(context.Context, slog.Record) error { panic("in the logger") }

func TestALoggerThatPanicsLosesOnlyItsRecords(t *testing.T) {
	d := openDevice(t, slog.New(panickingHandler{}))
	failure := errors.New("cannot free")
	d.Freed(failure)
	assert.ErrorIs(t, d.leaked, failure)
	assert.ErrorIs(t, d.Check(devices.ErrDeviceLost), devices.ErrDeviceLost)
	assert.NotPanics(t, func() { d.Logger().With("key", 1).WithGroup("group").Warn("text") })
}

func TestACheckIsKnownUntilItsLastBuildIsRemoved(t *testing.T) {
	var c Checks
	texts := map[uint32]string{7: "out of range\nk.go:1"}
	c.Add("A", texts)
	c.Add("A", texts)
	c.Add("B", texts)
	assert.Regexp(t, `(?s)^kernel A: .*or else in kernel B: `, c.Failure(report.Failure{Code: 7}).Error())
	c.Remove("B", texts)
	c.Remove("A", texts)
	assert.EqualError(t, c.Failure(report.Failure{Code: 7}), "kernel A: panic: out of range\nk.go:1")
	c.Remove("A", texts)
	assert.Empty(t, c.known)
}
