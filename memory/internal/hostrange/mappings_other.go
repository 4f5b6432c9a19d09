//go:build !linux && !windows

package hostrange

// mappingsOver takes all memory for writable, since these systems have no simple way to ask.
func mappingsOver(r Range) ([]mapping, error) { return []mapping{{r, true, true}}, nil }
