package ptx

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Normalize undoes what editors and shells do to a text file: UTF-16,
// byte-order marks, other line endings, no-break spaces and terminators. The
// result ends with a newline, and is data itself if that was already plain.
func Normalize(data []byte) []byte {
	text := bytes.TrimRight(fromUTF16(data), "\x00\x1a")
	for _, r := range [][2]string{{"\ufeff", ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}} {
		if bytes.Contains(text, []byte(r[0])) {
			text = bytes.ReplaceAll(text, []byte(r[0]), []byte(r[1]))
		}
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text[:len(text):len(text)], '\n')
	}
	return text
}

// fromUTF16 returns data itself unless it is UTF-16. PTX starts in ASCII, so
// without a byte-order mark its zero bytes tell the order.
func fromUTF16(data []byte) []byte {
	var order unicode.Endianness
	switch {
	case len(data) < 4:
		return data
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = unicode.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0 && data[2] == 0:
		order = unicode.BigEndian
	default:
		return data
	}
	// An odd last byte is a terminator or a newline from a tool that writes bytes.
	whole := data[:len(data)-len(data)%2]
	// The decoder replaces what is invalid, so it cannot fail.
	text, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(whole)
	return text
}

// toASCII replaces other characters, which NVIDIA's assembler refuses even
// in comments and strings.
func toASCII(text []byte) []byte {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return bytes.Map(func(r rune) rune {
				if r >= utf8.RuneSelf {
					return '?'
				}
				return r
			}, text)
		}
	}
	return text
}
