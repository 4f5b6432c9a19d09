package selftest

import (
	"slices"
	"strings"
	"sync"
)

const (
	// keptOutput has room for the stacks of every goroutine, which follow the cause of a crash.
	keptOutput = 1 << 20
	// An excerpt has at most tailLines of text and then stackLines of stacks, each cut to lineBytes.
	tailLines  = 20
	stackLines = 40
	lineBytes  = 300
)

// output keeps the end of what a child prints.
type output struct {
	mu   sync.Mutex // guards text
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	if len(o.text) > 2*keptOutput {
		o.text = slices.Delete(o.text, 0, len(o.text)-keptOutput)
	}
	return len(p), nil
}

// excerpt returns the last lines since the previous excerpt. Go ends a crash with
// the stacks of all goroutines, of which only the first tell the cause, so the rest are left out.
func (o *output) excerpt() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(string(o.text)), "\n")
	o.text = nil
	stacks := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "goroutine ") })
	if stacks < 0 {
		stacks = len(lines)
	}
	lines = lines[max(0, stacks-tailLines):min(len(lines), stacks+stackLines)]
	for i, line := range lines {
		lines[i] = strings.TrimRight(line[:min(len(line), lineBytes)], "\r")
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "?")
}
