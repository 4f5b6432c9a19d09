package selftest

import (
	"context"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var hanging = request{Step: "open", Device: "hang:open", Limit: time.Hour}

func startChild(t *testing.T) *process {
	p, err := startProcess()
	require.NoError(t, err)
	t.Cleanup(p.kill)
	return p
}

func requireExit(t *testing.T, p *process) {
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		t.Fatal("the child still runs")
	}
}

func TestAnInterruptKillsAChildAndIsNoHang(t *testing.T) {
	p := startChild(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	result, _ := p.ask(ctx, hanging)
	require.Equal(t, Skipped, result.Status)
	require.Equal(t, interrupted, result.Error)
	requireExit(t, p)
}

func TestAHungChildEndsWhenItsParentHasGone(t *testing.T) {
	p := startChild(t)
	require.NoError(t, json.NewEncoder(p.requests).Encode(hanging))
	require.NoError(t, p.requests.(io.Closer).Close())
	requireExit(t, p)
}
