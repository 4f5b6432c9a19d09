package images

import (
	"bytes"
	"strconv"
	"strings"
)

const archiveMagic = "!<arch>\n"

// readArchive reads a static library, or ocloc's binary for several devices.
func readArchive(c *container, data []byte) error {
	const headerSize = 60
	var longNames []byte
	for rest := data[len(archiveMagic):]; len(rest) > 0; {
		if len(rest) < headerSize || string(rest[58:60]) != "`\n" {
			return c.corrupt("a member's header is malformed")
		}
		name := string(bytes.TrimRight(rest[:16], " "))
		size, err := strconv.ParseUint(string(bytes.TrimRight(rest[48:58], " \x00")), 10, 64)
		member, ok := slice(rest, headerSize, size)
		if err != nil || !ok {
			return c.corrupt("the member %q overruns it", name)
		}
		rest = rest[min(headerSize+alignUp(size, 2), uint64(len(rest))):]

		if digits, bsd := strings.CutPrefix(name, "#1/"); bsd { // the name starts the member
			length, err := strconv.ParseUint(digits, 10, 64)
			if err != nil || length > size {
				return c.corrupt("a member's name overruns it")
			}
			name, member = string(bytes.TrimRight(member[:length], "\x00")), member[length:]
		}
		switch {
		case name == "//":
			longNames = member
		case name == "/", name == "/SYM64/", strings.HasPrefix(name, "__.SYMDEF"):
		case strings.HasPrefix(name, "pad_") && len(member) <= 8: // ocloc aligns members with these
		default:
			label := strings.TrimSuffix(tableName(name, longNames, "\n\x00"), "/")
			if err := c.visitEntry(entry{label: label, data: member}); err != nil {
				return err
			}
		}
	}
	return nil
}
