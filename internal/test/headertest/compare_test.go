package headertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var toy = Header{Version: "TOY_VERSION", Complete: 3, Newer: []string{"TOY_LATER", "toyLater"}, Fallbacks: []string{"toyTime"}}

// compareToy compares the toy header with its bindings, after replacing some text in those.
func compareToy(t *testing.T, h Header, old, replacement string) (*comparison, error) {
	t.Helper()
	text, err := os.ReadFile("testdata/toy.go")
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	require.FileExists(t, "testdata/toy.h") // for go test's cache
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "toy.go"), []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
	return h.compare(Compiler(t), dir, "testdata/toy.h", t.TempDir())
}

func TestRightBindingsPassAndNewerOnesAreListed(t *testing.T) {
	got, err := compareToy(t, toy, "", "")
	require.NoError(t, err)
	assert.Equal(t, &comparison{version: 2, checked: 25, newer: []string{"TOY_LATER", "toyLater"}}, got)
}

func TestACompleteHeaderMayLackNothing(t *testing.T) {
	h := toy
	h.Complete = 2
	got, err := compareToy(t, h, "", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"the header lacks TOY_LATER", "the header lacks toyLater"}, got.problems)
}

func TestEachKindOfMistakeIsFound(t *testing.T) {
	for _, c := range []struct{ name, old, replacement, want string }{
		{"number", "= 5", "= 6", "Busy is 6 in Go, but TOY_BUSY is 5"},
		{"string", `"toy"`, `"tot"`, "Name is tot in Go, but TOY_NAME is toy"},
		{"result's name", `"TOY_LOST"`, `"TOY_BUSY"`, "result 0x70000001 is 1879048193 in Go, but TOY_BUSY is 5"},
		{"result's code", "0: nil", "1: nil", "result 1 is 1 in Go, but TOY_OK is 0"},
		{"misspelt name", "TOY_BUSY", "TOY_BUZY", "the header lacks TOY_BUZY"},
		{"size of a scalar", "Result uint32", "Result uint64", "the size of Result is 8 in Go"},
		{"missing last field", "Flags  uint32 // flags", "", "the size of Desc is 24 in Go, but sizeof(toy_desc_t) is 32"},
		{"field that fills padding", "Flags  uint32", "Flags uint64", "the size of Desc.Flags is 8 in Go"},
		{"misplaced field", "// height", "// width", "the offset of Desc.Height is 8 in Go"},
		{"embedded field", "Type uint32", "Type uint16", "the size of Desc.Type is 2 in Go"},
		{"alignment", "Type uint32", "Type [4]byte", "the alignment of Base is 1 in Go"},
		{"unnamed constant", "// TOY_NAME", "", "Name does not give its C name"},
		{"unnamed result", "// TOY_OK", "", "result 0 does not give its C name"},
		{"unnamed type", "// Desc is toy_desc_t.", "", "Desc does not give its C name"},
		{"unnamed field", "// size", "", "Desc.Size does not give its C name"},
		{"unnamed function", "`c:\"toyInit\"`", "", "Procs.Init does not give its C name"},
		{"misspelt function", "toyInit", "toyInitt", "the header lacks toyInitt"},
		{"old version of a function", "toyFree_v2", "toyFree", "Procs.Free is toyFree in Go, but SYMBOL(toyFree) is toyFree_v2"},
		{"required newer function", "toyLater,optional", "toyLater", "the header lacks toyLater"},
		{"required fallback", "toyTime,optional", "toyTime", "is a fallback, but is not optional"},
		{"lone fallback", "toyTime_v2", "toyInit", "is a fallback, but no newer version is bound"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := compareToy(t, toy, c.old, c.replacement)
			require.NoError(t, err)
			assert.Contains(t, strings.Join(got.problems, "\n"), c.want)
		})
	}
}

func TestTheCompilerRefusesUnknownFieldsAndUndeclaredFunctions(t *testing.T) {
	_, err := compareToy(t, toy, "// width", "// breadth")
	require.ErrorContains(t, err, "breadth")
	_, err = compareToy(t, toy, "toyFree_v2", "toyGone_v2")
	require.ErrorContains(t, err, "toyGone_v2")
}
