package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of Hoist, and how it was built",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(c.OutOrStdout(), thisBuild())
			return err
		},
	}
}

func thisBuild() selftest.Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return describeBuild(info)
}

func describeBuild(info *debug.BuildInfo) selftest.Build {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	b := selftest.Build{Version: moduleVersion(info.Main, settings), Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH}
	for tag := range strings.SplitSeq(settings["-tags"], ",") {
		if strings.HasPrefix(tag, "hoist_") {
			b.Tags = append(b.Tags, tag)
		}
	}
	// Go sets these two tags itself. With cgo, drivers are loaded and called by other code.
	if settings["CGO_ENABLED"] == "1" {
		b.Tags = append(b.Tags, "cgo")
	}
	if settings["-race"] == "true" {
		b.Tags = append(b.Tags, "race")
	}
	return b
}

// moduleVersion returns the version of the code that was really built, which for a replaced module is its replacement's.
func moduleVersion(module debug.Module, settings map[string]string) string {
	if module.Replace != nil {
		module = *module.Replace
	}
	revision := settings["vcs.revision"]
	switch {
	case module.Version != "" && module.Version != "(devel)":
		return module.Version
	case revision == "":
		return "(devel)"
	case settings["vcs.modified"] == "true":
		return revision + "+dirty"
	}
	return revision
}
