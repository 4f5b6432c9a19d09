package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersionPrintsOneLineAndNeedsNoDevice(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "cuda:99")
	o := hoist(t, "version")
	require.Zero(t, o.status)
	require.Empty(t, o.stderr)
	require.Regexp(t, `^hoist \S+ .*\n$`, o.stdout)
	require.Contains(t, o.stdout, fmt.Sprintf(" %s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH))
	fail(t, "unknown command", "version", "now")
}

func buildInfo(module debug.Module, settings string) *debug.BuildInfo {
	info := &debug.BuildInfo{Main: module}
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		info.Settings = append(info.Settings, debug.BuildSetting{Key: key, Value: value})
	}
	return info
}

func TestVersionIsThatOfTheCodeThatWasBuilt(t *testing.T) {
	devel := debug.Module{Version: "(devel)"}
	for _, c := range []struct {
		module         debug.Module
		settings, want string
	}{
		{debug.Module{Version: "v1.2.3"}, "vcs.revision=abc", "v1.2.3"},
		{debug.Module{Version: "v1.2.3", Replace: &debug.Module{Version: "v1.2.4"}}, "", "v1.2.4"},
		{debug.Module{Version: "v1.2.3", Replace: &devel}, "", "(devel)"},
		{devel, "vcs.revision=abc vcs.modified=false", "abc"},
		{devel, "vcs.revision=abc vcs.modified=true", "abc+dirty"},
		{debug.Module{}, "", "(devel)"},
	} {
		require.Equal(t, c.want, describeBuild(buildInfo(c.module, c.settings)).Version)
	}
}

func TestVersionNamesOnlyTheTagsThatChangeHoist(t *testing.T) {
	plain := describeBuild(buildInfo(debug.Module{}, "-tags=netgo CGO_ENABLED=0"))
	require.NotContains(t, plain.String(), "tags")
	tagged := describeBuild(buildInfo(debug.Module{}, "-tags=netgo,hoist_nogpu CGO_ENABLED=1 -race=true"))
	require.Equal(t, plain.String()+" tags=hoist_nogpu,cgo,race", tagged.String())
}
