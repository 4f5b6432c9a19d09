package hostrange

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const table = "/proc/self/maps"

// mappingsOver returns the mappings that r touches, in rising order. The kernel
// writes the table as it is read, so reading stops at the end of r.
func mappingsOver(r Range) ([]mapping, error) {
	file, err := os.Open(table)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var mappings []mapping
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		m, err := parseMapping(lines.Text())
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", table, err)
		}
		if m.End > r.Start {
			mappings = append(mappings, m)
		}
		if m.End >= r.End {
			break
		}
	}
	return mappings, lines.Err()
}

// parseMapping takes a line that begins like "7f00-7f80 rw-p".
func parseMapping(line string) (mapping, error) {
	from, rest, _ := strings.Cut(line, "-")
	to, access, _ := strings.Cut(rest, " ")
	start, errStart := strconv.ParseUint(from, 16, 64)
	end, errEnd := strconv.ParseUint(to, 16, 64)
	return mapping{Range{uintptr(start), uintptr(end)}, strings.HasPrefix(access, "r"), strings.HasPrefix(access, "rw")}, errors.Join(errStart, errEnd)
}
