package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
)

// FailedAt checks that err is a panic at the line of a file's source whose comment is the mark.
func FailedAt(t testing.TB, err error, file, source, mark string) devices.PanicError {
	t.Helper()
	line := 1 + slices.IndexFunc(strings.Split(source, "\n"), func(s string) bool { return strings.HasSuffix(strings.TrimSpace(s), "// "+mark) })
	var failure *devices.PanicError
	require.ErrorAs(t, err, &failure)
	require.Regexp(t, fmt.Sprintf(`\b%s:%d\b`, regexp.QuoteMeta(file), line), failure.Stack)
	return *failure
}
