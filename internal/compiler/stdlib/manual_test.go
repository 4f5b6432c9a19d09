package stdlib_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const page = "../../../docs/reference/standard-library.md"

// table returns the cells of each row under a heading of the page, without the table's own head.
func table(t *testing.T, heading string) (rows [][]string) {
	t.Helper()
	needFile(t, "doc.go")
	var current string
	for _, line := range readLines(t, page) {
		if title, ok := strings.CutPrefix(line, "## "); ok {
			current = title
		}
		if current == heading && strings.HasPrefix(line, "|") {
			rows = append(rows, strings.Split(strings.Trim(line, "|"), "|"))
		}
	}
	require.Greater(t, len(rows), 2, "the page has no table under %q", heading)
	return rows[2:]
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

func spans(cell string) (texts []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(cell, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

func workingNames(t *testing.T) (names []string) {
	t.Helper()
	for _, call := range workingCalls(t) {
		names = append(names, call.name)
	}
	return names
}

func TestThePageListsExactlyTheCallsThatAreCompared(t *testing.T) {
	var listed []string
	for _, row := range table(t, "Calls that work") {
		importPath := strings.Trim(row[0], " `")
		pkg := path.Base(strings.TrimSuffix(importPath, "/v2"))
		for _, name := range spans(row[1]) {
			listed = append(listed, pkg+"."+name)
		}
	}
	assert.ElementsMatch(t, workingNames(t), listed)
}

func TestThePageListsExactlyTheRefusalsThatAreChecked(t *testing.T) {
	var listed, checked []string
	for _, row := range table(t, "Calls that are refused") {
		for _, name := range spans(row[0]) {
			listed = append(listed, name+": "+strings.TrimSpace(row[1]))
		}
	}
	for _, call := range refusedCalls(t) {
		checked = append(checked, call.name+": "+call.cause)
	}
	assert.ElementsMatch(t, checked, listed)
}

func TestThePageRecommendsOnlyCallsThatWork(t *testing.T) {
	working := workingNames(t)
	for _, row := range table(t, "Calls that are refused") {
		for _, name := range spans(row[2]) {
			if qualified := strings.Contains(name, "."); qualified {
				assert.Contains(t, working, name)
			}
		}
	}
}
