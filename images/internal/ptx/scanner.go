package ptx

import (
	"fmt"
	"strconv"
	"strings"
)

// A scanner splits text into tokens: directives (.param), words (ld.param.u32,
// %tid.x, 0f3F800000), strings with their quotes, and single marks. After the
// end or an error the token is empty, so every loop over tokens stops.
type scanner struct {
	text  string
	pos   int // just after the token
	token string
	err   error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		line := 1 + strings.Count(s.text[:min(s.pos, len(s.text)-1)], "\n")
		s.err = fmt.Errorf("corrupt or truncated PTX: line %d: %s", line, fmt.Sprintf(format, args...))
	}
	s.token, s.pos = "", len(s.text)
}

func (s *scanner) unexpected(want string) {
	if s.token == "" {
		s.fail("the text ends where %s should follow", want)
	} else {
		s.fail("found %.40q where %s should be", s.token, want)
	}
}

// next returns the current token and moves on.
func (s *scanner) next() string {
	current := s.token
	s.skipBlanks()
	rest, n := s.text[s.pos:], 1
	switch {
	case rest == "":
		n = 0
	case rest[0] == '"':
		for n < len(rest) && rest[n] != '"' && rest[n] != '\n' {
			if rest[n] == '\\' {
				n++
			}
			n++
		}
		if n >= len(rest) || rest[n] != '"' {
			s.fail("a string is not closed")
			return current
		}
		n++
	case rest[0] == '.':
		for n < len(rest) && isWordByte(rest[n]) {
			n++
		}
	case isWordByte(rest[0]) || rest[0] == '%':
		n = wordLength(rest)
	case rest[0] < ' ' || rest[0] > '~':
		s.fail("the byte %#02x cannot be part of a statement", rest[0])
		return current
	}
	s.token, s.pos = rest[:n], s.pos+n
	return current
}

func wordLength(text string) int {
	n := 1
	for n < len(text) {
		switch {
		case isWordByte(text[n]) || text[n] == '.':
			n++
		case strings.HasPrefix(text[n:], "::"): // as in ld.shared::cta
			n += 2
		default:
			return n
		}
	}
	return n
}

func (s *scanner) skipBlanks() {
	for s.pos < len(s.text) {
		switch rest := s.text[s.pos:]; {
		case rest[0] == ' ' || '\t' <= rest[0] && rest[0] <= '\r':
			s.pos++
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#line"), strings.HasPrefix(rest, "# "),
			strings.HasPrefix(rest, "@@DWARF"):
			line, _, _ := strings.Cut(rest, "\n")
			s.pos += len(line)
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				s.fail("a comment is not closed")
				return
			}
			s.pos += len(comment) + 4
		default:
			return
		}
	}
}

func (s *scanner) accept(token string) bool {
	found := s.token == token
	if found {
		s.next()
	}
	return found
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.unexpected(fmt.Sprintf("%q", token))
	}
}

func (s *scanner) name() string {
	if !isName(s.token) {
		s.unexpected("a name")
	}
	return s.next()
}

func (s *scanner) number() int {
	n, err := strconv.ParseInt(strings.TrimSuffix(s.token, "U"), 0, 64)
	if err != nil || n > maxSize {
		s.unexpected("a number")
		return 0
	}
	s.next()
	return int(n)
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isName(token string) bool {
	return token != "" && !isDigit(token[0]) && (isWordByte(token[0]) || token[0] == '%' && len(token) > 1)
}

func isDirective(token string) bool { return len(token) > 1 && token[0] == '.' }
