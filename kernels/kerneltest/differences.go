package kerneltest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/kernels"
)

const (
	// defaultULP covers a few fused operations, and the functions of package math that a CPU has in assembly.
	defaultULP = 16
	// shortULP is for floats of 16 bits. Two float32 values within defaultULP round to the same one, or to neighbours.
	shortULP = 1
	// maxShown is how many differences a report lists for one slice.
	maxShown = 5
)

// number is a bool, an integer or a float within an element. Padding is in none.
type number struct {
	// path leads to it from the element, as ".Pos[2]" does.
	path         string
	kind         reflect.Kind
	offset, size int
	// widen gives the value of a float of 16 bits. It is nil for other numbers.
	widen func(bits uint16) float32
}

// shortFloats has the structs that are floats of 16 bits.
var shortFloats = map[reflect.Type]func(bits uint16) float32{
	reflect.TypeFor[kernels.Float16]():  func(bits uint16) float32 { return kernels.Float16FromBits(bits).Float32() },
	reflect.TypeFor[kernels.BFloat16](): func(bits uint16) float32 { return kernels.BFloat16FromBits(bits).Float32() },
}

// numbersOf lists those of a type that lies at an offset.
func numbersOf(t reflect.Type, path string, offset int) (list []number) {
	size := int(t.Size())
	if widen := shortFloats[t]; widen != nil {
		return []number{{path, reflect.Float64, offset, size, widen}}
	}
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			list = append(list, numbersOf(t.Elem(), fmt.Sprintf("%s[%d]", path, i), offset+i*int(t.Elem().Size()))...)
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				list = append(list, numbersOf(f.Type, path+"."+f.Name, offset+int(f.Offset))...)
			}
		}
	case reflect.Complex64, reflect.Complex128:
		list = []number{{path + " (real)", reflect.Float64, offset, size / 2, nil}, {path + " (imaginary)", reflect.Float64, offset + size/2, size / 2, nil}}
	case reflect.Float32:
		list = []number{{path, reflect.Float64, offset, size, nil}}
	default:
		list = []number{{path, t.Kind(), offset, size, nil}}
	}
	return list
}

// isFloat holds for a float of any size.
func (n number) isFloat() bool { return n.kind == reflect.Float64 }

func (n number) bits(element []byte) uint64 {
	var wide [8]byte
	copy(wide[:], element[n.offset:][:n.size])
	return binary.LittleEndian.Uint64(wide[:])
}

func (n number) float(element []byte) float64 {
	switch n.size {
	case 2:
		return float64(n.widen(uint16(n.bits(element))))
	case 4:
		return float64(math.Float32frombits(uint32(n.bits(element))))
	}
	return math.Float64frombits(n.bits(element))
}

// value returns it in a form that prints as it would.
func (n number) value(element []byte) any {
	switch spare := 64 - 8*n.size; {
	case n.kind == reflect.Bool:
		return n.bits(element) != 0
	case n.isFloat() && n.size <= 4:
		return float32(n.float(element))
	case n.isFloat():
		return n.float(element)
	case n.kind <= reflect.Int64:
		return int64(n.bits(element)<<spare) >> spare
	}
	return n.bits(element)
}

// ulpApart returns how many steps lead from one float to another, neither being NaN.
func (n number) ulpApart(a, b []byte) uint64 {
	sign := uint64(1) << (8*n.size - 1)
	x, y := n.bits(a), n.bits(b)
	if (x^y)&sign != 0 {
		return x&^sign + y&^sign
	}
	return max(x, y) - min(x, y)
}

func (n number) allowedULP() uint64 {
	if n.size == 2 {
		return shortULP
	}
	return defaultULP
}

func (n number) agrees(got, want []byte, tolerance float64) bool {
	if !n.isFloat() {
		return n.bits(got) == n.bits(want)
	}
	switch x, y := n.float(got), n.float(want); {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.IsNaN(x) == math.IsNaN(y)
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return x == y
	default:
		return n.ulpApart(got, want) <= n.allowedULP() || math.Abs(x-y) <= tolerance*max(1, math.Abs(y))
	}
}

func (n number) compare(a, b []byte) int {
	if n.isFloat() {
		return cmp.Compare(n.float(a), n.float(b))
	}
	return cmp.Compare(n.bits(a), n.bits(b))
}

// differences describes where the compiled kernel's results are not the Go function's. It returns "" if they agree.
func (s *subject) differences(compiled, wanted reflect.Value) string {
	if bytes.Equal(bytesOf(compiled), bytesOf(wanted)) {
		return ""
	}
	numbers := numbersOf(s.slice.Type().Elem(), "", 0)
	got, want := s.elements(compiled, numbers), s.elements(wanted, numbers)
	var lines []string
	differing := 0
	for i := range got {
		first := slices.IndexFunc(numbers, func(n number) bool { return !n.agrees(got[i], want[i], s.tolerance) })
		if first < 0 {
			continue
		}
		differing++
		if n := numbers[first]; differing <= maxShown {
			lines = append(lines, fmt.Sprintf("  [%d]%s is %v, and in Go %v", i, n.path, n.value(got[i]), n.value(want[i])))
		}
	}
	if differing == 0 {
		return ""
	}
	name := s.name
	if s.unordered {
		name += ", once sorted,"
	}
	return fmt.Sprintf("%s differs from the Go function's in %d of %d elements\n%s", name, differing, len(got), strings.Join(lines, "\n"))
}

// elements returns the bytes of each of a slice's, sorted if their order does not matter.
func (s *subject) elements(slice reflect.Value, numbers []number) [][]byte {
	all := slices.Collect(slices.Chunk(bytesOf(slice), int(slice.Type().Elem().Size())))
	if !s.unordered {
		return all
	}
	// Integers decide first, since floats that agree need not be equal.
	keys := slices.DeleteFunc(slices.Clone(numbers), number.isFloat)
	for _, n := range numbers {
		if n.isFloat() {
			keys = append(keys, n)
		}
	}
	slices.SortFunc(all, func(a, b []byte) int {
		for _, n := range keys {
			if order := n.compare(a, b); order != 0 {
				return order
			}
		}
		return 0
	})
	return all
}
