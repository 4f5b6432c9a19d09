// Package zeinfo reads the .ze_info section of an Intel native binary.
//
// The section is in the small part of YAML that Intel's driver takes: block
// maps and lists, and lists of numbers on one line. A general reader would
// add aliases, with which a short text can expand without bound.
package zeinfo

import (
	"fmt"
	"strconv"
	"strings"
)

// Node is a map, a list or a value. Its methods take a nil Node as empty, so
// that lookups can be chained.
type Node struct {
	key, value string
	children   []*Node
	indent     int
}

// Parse reads a document.
func Parse(text string) (*Node, error) {
	open, number := []*Node{{indent: -1}}, 0
	add := func(n *Node) {
		for open[len(open)-1].indent >= n.indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children, open = append(parent.children, n), append(open, n)
	}
	for line := range strings.Lines(strings.TrimRight(text, "\x00")) {
		number++
		content := strings.TrimSpace(line)
		if content == "" || content == "---" || content == "..." || content[0] == '#' {
			continue
		}
		// Indents count in halves, since an item may be level with its list's key.
		indent := 2 * (len(line) - len(strings.TrimLeft(line, " ")))
		item, isItem := strings.CutPrefix(content, "- ")
		if isItem {
			add(&Node{indent: indent + 1})
			item = strings.TrimLeft(item, " ")
			indent, content = indent+2*(len(content)-len(item)), item
		}
		key, value, isPair := strings.Cut(content, ":")
		switch {
		case isPair:
			add(&Node{key: key, value: unquote(strings.TrimSpace(value)), indent: indent})
		case isItem:
			open[len(open)-1].value = unquote(content)
		default:
			return nil, fmt.Errorf("line %d of .ze_info is neither an item nor a key and its value", number)
		}
	}
	return open[0], nil
}

func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '\'' || value[0] == '"') {
		return value[1 : n-1]
	}
	return value
}

// Get returns the node under a key of a map, or nil.
func (n *Node) Get(key string) *Node {
	for _, child := range n.Items() {
		if child.key == key {
			return child
		}
	}
	return nil
}

// Items returns the items of a list.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// Text returns a value, which shares memory with the document.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.value
}

// Int returns a value that is a count or a size, or else -1.
func (n *Node) Int() int { return toInt(n.Text()) }

// Ints returns the values of a list as [Node.Int] does.
func (n *Node) Ints() []int {
	var values []int
	for _, item := range n.Items() {
		values = append(values, item.Int())
	}
	for field := range strings.FieldsFuncSeq(n.Text(), func(r rune) bool { return strings.ContainsRune("[], ", r) }) {
		values = append(values, toInt(field))
	}
	return values
}

func toInt(text string) int {
	value, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return -1
	}
	return int(value)
}
