package release

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A line is one of a page, numbered from 1.
type line struct {
	number int
	text   string
}

// A page is a file of the manual.
type page struct {
	name     string
	prose    []line   // what lies outside blocks of code
	snippets [][]line // the blocks of Go
}

func manual(t *testing.T) (pages []page) {
	for _, name := range files(t) {
		if name == "README.md" || within(name, "docs") && path.Ext(name) == ".md" {
			pages = append(pages, readPage(t, name))
		}
	}
	require.NotEmpty(t, pages)
	return pages
}

func readPage(t *testing.T, name string) page {
	p := page{name: name}
	var fenced bool
	var indent, language string
	for i, text := range strings.Split(strings.ReplaceAll(read(t, name), "\r", ""), "\n") {
		before, after, found := strings.Cut(text, "```")
		switch {
		case found && strings.TrimSpace(before) == "":
			fenced, indent, language = !fenced, before, strings.TrimSpace(after)
			if language == "go" {
				p.snippets = append(p.snippets, nil)
			}
		case !fenced:
			p.prose = append(p.prose, line{i + 1, text})
		case language == "go":
			last := &p.snippets[len(p.snippets)-1]
			*last = append(*last, line{i + 1, strings.TrimPrefix(text, indent)})
		}
	}
	require.False(t, fenced, "%s ends within a block of code", name)
	return p
}

var (
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchors returns the names that GitHub gives the page's headings.
func (p page) anchors() (names []string) {
	for _, l := range p.prose {
		if m := heading.FindStringSubmatch(l.text); m != nil {
			names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
		}
	}
	return names
}

func TestTheManualsLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, l := range p.prose {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(l.text, ""), -1) {
				file, anchor, _ := strings.Cut(m[1]+m[2], "#")
				if strings.Contains(file, ":") {
					continue
				}
				target := p.name
				if file != "" {
					target = path.Join(path.Dir(p.name), file)
				}
				if _, err := fs.Stat(os.DirFS(root), target); err != nil {
					t.Errorf("%s:%d: there is no %s", p.name, l.number, target)
				} else if anchor != "" && path.Ext(target) == ".md" && !slices.Contains(readPage(t, target).anchors(), anchor) {
					t.Errorf("%s:%d: %s has no heading #%s", p.name, l.number, target, anchor)
				}
			}
		}
	}
}
