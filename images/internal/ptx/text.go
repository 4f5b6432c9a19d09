package ptx

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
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

func fromUTF16(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(data) < 4:
		return data
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0 && data[2] == 0:
		order = binary.BigEndian
	default:
		return data
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			data = data[2:]
			r = utf16.DecodeRune(r, rune(order.Uint16(data)))
		}
		text = utf8.AppendRune(text, r)
	}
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
