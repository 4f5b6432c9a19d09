package release

import (
	"flag"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var record = flag.Bool("record", false, "add what is new to api.txt and cluster/api.txt")

const apiHeader = `# What Hoist promises to keep. A line is never changed or removed.
# To add to it: go test ./internal/test/release -run TestTheAPI -record
`

func TestTheAPIIsTheRecordedOne(t *testing.T) {
	present := slices.Concat(commandLines(t), variableLines(t))
	for _, p := range loadTypes(t, publicPackages(t)...) {
		present = append(present, exportedLines(p.Types)...)
	}
	checkRecord(t, "api.txt", present)
}

func TestTheAPIOfClusterIsTheRecordedOne(t *testing.T) {
	checkRecord(t, "cluster/api.txt", exportedLines(loadTypes(t, cluster)[0].Types))
}

// checkRecord compares a module's API with the file that records it.
func checkRecord(t *testing.T, file string, present []string) {
	slices.Sort(present)
	present = slices.Compact(present)

	var recorded []string
	for line := range strings.Lines(read(t, file)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			recorded = append(recorded, line)
		}
	}
	gone, added := without(recorded, present), without(present, recorded)
	if gone != "" {
		t.Errorf("this breaks users, since %s promises what is now changed or gone:\n%s", file, gone)
	}
	switch {
	case added == "":
	case *record && gone == "":
		text := apiHeader + strings.Join(present, "\n") + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(text), 0o666))
	default:
		t.Errorf("%s lacks these. If they are to stay for ever, and nothing is broken, add them with -record:\n%s", file, added)
	}
}

// without returns the lines that are not among others, as one text.
func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return slices.Contains(others, l) }), "\n")
}

var (
	commandsInHelp = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagInHelp     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
	variableInCode = regexp.MustCompile(`"((?:HOIST|OMP)_[A-Z0-9_]+)"`)
)

// commandLines lists the subcommands and flags that the command's help shows.
func commandLines(t *testing.T, words ...string) []string {
	help := checkout.run(t, "go", slices.Concat([]string{"tool", "hoist"}, words, []string{"--help"})...)
	command := strings.Join(append([]string{"command hoist"}, words...), " ")
	lines := []string{command}
	for _, m := range flagInHelp.FindAllStringSubmatch(help, -1) {
		for _, name := range m[1:3] {
			switch {
			case name == "" || m[2] == "--help":
			case m[3] == "":
				lines = append(lines, command+" "+name)
			default:
				lines = append(lines, command+" "+name+" VALUE")
			}
		}
	}
	if m := commandsInHelp.FindStringSubmatch(help); m != nil {
		for line := range strings.Lines(m[1]) {
			// Cobra supplies these two.
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				lines = append(lines, commandLines(t, append(slices.Clone(words), name)...)...)
			}
		}
	}
	return lines
}

// variableLines lists the environment variables that the library and the command name.
func variableLines(t *testing.T) (lines []string) {
	linked := strings.Fields(checkout.run(t, "go", append([]string{"list", "-deps", "./cmd/hoist"}, publicPackages(t)...)...))
	for _, s := range sources(t) {
		if slices.Contains(linked, path.Join(hoist, s.folder)) {
			for _, m := range variableInCode.FindAllStringSubmatch(read(t, s.name), -1) {
				lines = append(lines, "environment "+m[1])
			}
		}
	}
	return lines
}
