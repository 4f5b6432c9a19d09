package fingerprint

import "testing"

var withDirectives = tree{
	"app/go.mod": "module app\n\ngo 1.26\n",
	kernel: `package app

import "app/lib"

//hoist:kernel registers=32 types=(metres,lib.Wide),([size]int8,pair[cell])
func Run[A, B any](a A, b B) {
	//hoist:unroll 2
	for range 8 {
	}
	// A remark.
	for range 8 {
	}
	a.scale()
	lib.Help()
}
`,
	"app/types.go": `package app

type metres float32

func (metres) scale() { _ = 1 }

const size = 4

type pair[T any] [2]T

type cell int16

type spare int64
`,
	"app/lib/lib.go": `package lib

type Wide uint64

func Help() {
	//hoist:unroll 4
	for i := 0; i < 8; i++ {
	}
	// A remark.
	for range 8 {
	}
}

func Spare() {
	//hoist:unroll 5
	for range 8 {
	}
}
`,
}

func TestTheTypesThatADirectiveListsAreFollowed(t *testing.T) {
	withDirectives.expect(t, map[edit]string{
		{"app/types.go", "float32", "float64"}: "metres",
		{"app/types.go", "_ = 1", "_ = 2"}:     "metres.scale",
		{"app/types.go", "= 4", "= 5"}:         "size",
		{"app/types.go", "[2]T", "[3]T"}:       "pair",
		{"app/types.go", "int16", "int32"}:     "cell",
		{"app/types.go", "int64", "int32"}:     "",
		{"app/lib/lib.go", "uint64", "uint32"}: "app/lib.Wide",
		{kernel, "[size]int8", "[size]uint8"}:  "Run, the directives",
	})
}

func TestOptionsAndTheHintsOfLoopsCount(t *testing.T) {
	const lib = "app/lib/lib.go"
	withDirectives.expect(t, map[edit]string{
		{kernel, "registers=32", "registers=64"}:          "Run, the directives",
		{kernel, "registers=32", "registers=32 fastmath"}: "Run, the directives",
		{kernel, "unroll 2", "unroll"}:                    "Run, the directives",
		{lib, "unroll 4", "unroll 2"}:                     "app/lib.Help",
		{lib, "//hoist:unroll 4", ""}:                     "app/lib.Help",
		{lib, "// A remark.", "//hoist:unroll"}:           "app/lib.Help",
		{lib, "unroll 4", "unroll  4"}:                    "",
		{lib, "A remark", "Another"}:                      "",
		{lib, "unroll 5", "unroll 6"}:                     "",
		// The hint moves to the next loop, and no line of code moves.
		{kernel, "//hoist:unroll 2\n\tfor range 8 {\n\t}\n\t// A remark.", "\n\tfor range 8 {\n\t}\n\t//hoist:unroll 2"}: "Run",
	})
}
