package bench

import (
	"math"
	"slices"
)

// plot is a drawing, in the units of its SVG element. page.html draws its
// marks in the order of these fields.
type plot struct {
	Title, Note   string
	Width, Height float64
	// Half reports that two such plots fit side by side.
	Half                           bool
	Bands, Lines, Bars, Dots, Text []mark
	Legend                         []mark
}

// mark is a shape at X and Y. A band or bar has the size DX by DY, a line ends at DX and
// DY, and a dot has the radius DX. Text is a label's content, or else a tool tip.
type mark struct {
	Class, Text  string
	X, Y, DX, DY float64
}

func newMark(class, text string, x, y, dx, dy float64) mark {
	round := func(v float64) float64 { return math.Round(10*v) / 10 }
	return mark{class, text, round(x), round(y), round(dx), round(dy)}
}

func (p *plot) bar(class, tip string, x1, y1, x2, y2 float64) {
	p.Bars = append(p.Bars, newMark(class, tip, min(x1, x2), y1, max(1, math.Abs(x2-x1)), y2-y1))
}

func (p *plot) line(class string, x1, y1, x2, y2 float64) {
	p.Lines = append(p.Lines, newMark(class, "", x1, y1, x2, y2))
}

func (p *plot) dot(class, tip string, x, y, radius float64) {
	p.Dots = append(p.Dots, newMark(class, tip, x, y, radius, 0))
}

func (p *plot) label(class, text string, x, y float64) {
	p.Text = append(p.Text, newMark(class, text, x, y, 0, 0))
}

// axis maps values to positions, from its first tick to its last.
type axis struct {
	ticks    []float64
	from, to float64
	scale    func(float64) float64
}

// at keeps a value that is off the axis at its end.
func (a axis) at(v float64) float64 {
	low, high := a.ticks[0], a.ticks[len(a.ticks)-1]
	return a.from + (a.to-a.from)*(a.scale(min(max(v, low), high))-a.scale(low))/(a.scale(high)-a.scale(low))
}

// plausible bounds a value, so that no stored report makes an axis endless.
func plausible(v float64) float64 { return min(max(v, 1e-6), 1e15) }

// logAxis covers values with ticks at the powers of base.
func logAxis(values []float64, base, from, to float64) axis {
	power := func(v float64) float64 { return math.Log2(plausible(v)) / math.Log2(base) }
	first := math.Floor(power(slices.Min(values)))
	a := axis{from: from, to: to, scale: math.Log}
	for i := first; i <= max(first+1, math.Ceil(power(slices.Max(values)))); i++ {
		a.ticks = append(a.ticks, math.Pow(base, i))
	}
	return a
}

// linearAxis goes from zero to at least top, in up to five round steps.
func linearAxis(top, from, to float64) axis {
	top = plausible(top)
	step := math.Pow(10, math.Floor(math.Log10(top/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if 5*step*factor >= top {
			step *= factor
			break
		}
	}
	a := axis{from: from, to: to, scale: func(v float64) float64 { return v }}
	for i := range int(math.Ceil(top/step)) + 1 {
		a.ticks = append(a.ticks, float64(i)*step)
	}
	return a
}
