// Package support is the Go behind operations that are built into the language,
// and the GPU's form of each collective. The compiler inlines it as it does any
// function, but with no checks. It is compiled from the embedded text of its
// files, so it can import only package kernels, which every program has.
package support

func equalStrings(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	// If either length is a constant, the loop is unrolled.
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}

// compareStrings returns a number that is below, at or above zero.
func compareStrings(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// runes is a range over a string.
func runes(s string) func(yield func(int, rune) bool) {
	return func(yield func(int, rune) bool) {
		for i := 0; i < len(s); {
			r, size := firstRune(s[i:])
			if !yield(i, r) {
				return
			}
			i += size
		}
	}
}

// firstRune takes a string that is not empty. A byte that starts no valid encoding stands for U+FFFD.
func firstRune(s string) (r rune, size int) {
	const invalid = '\uFFFD'
	var least rune
	switch lead := rune(s[0]); {
	case lead < 0x80:
		return lead, 1
	case lead&0xe0 == 0xc0:
		r, size, least = lead&0x1f, 2, 0x80
	case lead&0xf0 == 0xe0:
		r, size, least = lead&0x0f, 3, 0x800
	case lead&0xf8 == 0xf0:
		r, size, least = lead&0x07, 4, 0x10000
	default:
		return invalid, 1
	}
	for i := 1; i < size; i++ {
		if i >= len(s) || s[i]&0xc0 != 0x80 {
			return invalid, 1
		}
		r = r<<6 | rune(s[i]&0x3f)
	}
	if r < least || r > 0x10ffff || r >= 0xd800 && r < 0xe000 {
		return invalid, 1
	}
	return r, size
}

// encodeRune writes a code point as UTF-8, and returns its size. Any other number stands for U+FFFD.
func encodeRune(b []byte, r int) (size int) {
	if r < 0 || r > 0x10ffff || r >= 0xd800 && r < 0xe000 {
		r = '\uFFFD'
	}
	var lead int
	switch {
	case r < 0x80:
		size = 1
	case r < 0x800:
		size, lead = 2, 0xc0
	case r < 0x10000:
		size, lead = 3, 0xe0
	default:
		size, lead = 4, 0xf0
	}
	for i := size - 1; i > 0; i-- {
		b[i] = byte(0x80 | r&0x3f)
		r >>= 6
	}
	b[0] = byte(lead | r)
	return size
}

// wordless is an error whose text takes a heap, so that a kernel which asks for it is refused.
type wordless struct{ prefix string }

func (e *wordless) Error() string { return e.prefix + " of some number" }

func newWordless() error { return &wordless{"an error"} }

// divideComplex returns (a+bi)/(c+di) by Smith's method, which avoids overflow.
// Where that gives no number at all, annex G of C99 may give an infinity or a zero, as in Go.
func divideComplex(a, b, c, d float64) (re, im float64) {
	if magnitude(c) >= magnitude(d) {
		ratio := d / c
		scale := c + ratio*d
		re, im = (a+b*ratio)/scale, (b-a*ratio)/scale
	} else {
		ratio := c / d
		scale := d + ratio*c
		re, im = (a*ratio+b)/scale, (b*ratio-a)/scale
	}
	if isNumber(re) || isNumber(im) {
		return re, im
	}
	var zero float64
	infinity := 1 / zero
	switch {
	case c == 0 && d == 0 && (isNumber(a) || isNumber(b)):
		return a / c, b / c
	case (isInfinite(a) || isInfinite(b)) && isFinite(c) && isFinite(d):
		a, b = direction(a), direction(b)
		return infinity * (a*c + b*d), infinity * (b*c - a*d)
	case (isInfinite(c) || isInfinite(d)) && isFinite(a) && isFinite(b):
		c, d = direction(c), direction(d)
		return zero * (a*c + b*d), zero * (b*c - a*d)
	}
	return re, im
}

const largest = 0x1p1023 * (2 - 0x1p-52)

func magnitude(x float64) float64 { return max(x, -x) }
func isNumber(x float64) bool     { return magnitude(x) >= 0 }
func isFinite(x float64) bool     { return magnitude(x) <= largest }
func isInfinite(x float64) bool   { return magnitude(x) > largest }

// direction returns 1 for an infinity and 0 for anything else, with the sign of x.
func direction(x float64) float64 {
	switch {
	case isInfinite(x):
		return min(max(x, -1), 1)
	case isFinite(x):
		return x * 0
	}
	return 0
}
