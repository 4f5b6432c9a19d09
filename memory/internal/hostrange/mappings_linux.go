package hostrange

import (
	"fmt"
	"os"
	"strings"
)

// mappingsOver returns at least the mappings that r touches, in rising order.
func mappingsOver(Range) ([]mapping, error) {
	table, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	var mappings []mapping
	for line := range strings.Lines(string(table)) {
		var m mapping
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %4s", &m.Start, &m.End, &access); err != nil {
			return nil, fmt.Errorf("reading /proc/self/maps: %w", err)
		}
		m.readable = strings.Contains(access, "r")
		m.writable = strings.Contains(access, "w")
		mappings = append(mappings, m)
	}
	return mappings, nil
}
