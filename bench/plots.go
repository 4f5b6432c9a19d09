package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The wide plots have a band for each case, with a row for each contender.
const (
	wideWidth = 960
	bandsLeft = 150
	bandsTop  = 24
	rowHeight = 15
	bandGap   = 8
)

// band adds a case's name beside that many rows, and returns the middle of the first.
func (p *plot) band(name string, index, rows int) float64 {
	top := p.Height
	p.Height += float64(rows)*rowHeight + bandGap
	if index%2 == 0 {
		p.Bands = append(p.Bands, newMark("band", "", 0, top, p.Width, p.Height-top))
	}
	p.label("name", shorten(name, 21), 6, (top+p.Height)/2)
	return top + (bandGap+rowHeight)/2.0
}

// rule draws a horizontal axis above and below the bands.
func (p *plot) rule(a axis, text func(float64) string) {
	for _, tick := range a.ticks {
		x := a.at(tick)
		p.line("grid", x, bandsTop, x, p.Height)
		p.label("tick middle", text(tick), x, bandsTop/2)
		p.label("tick middle", text(tick), x, p.Height+bandsTop/2)
	}
	p.Height += bandsTop
}

func shorten(name string, most int) string {
	if runes := []rune(name); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return name
}

func short(v float64) string { return fmt.Sprintf("%.4g", v) }

// roundDuration is duration without the zeros after the point.
func roundDuration(ns float64) string {
	number, unit, _ := strings.Cut(duration(ns), " ")
	v, _ := strconv.ParseFloat(number, 64) // duration wrote it
	return short(v) + " " + unit
}

func (r *Report) timePlot(colours palette) *plot {
	var times []float64
	for _, result := range r.Results {
		times = append(times, result.P99)
		for _, c := range result.contenders() {
			times = append(times, c.Samples...)
		}
	}
	if len(times) == 0 {
		return nil
	}
	p := &plot{Title: "Time of one operation", Width: wideWidth, Height: bandsTop,
		Note: "Small dots are the means of samples, and the large one is their median. Hoist's line runs from p50 to p99."}
	a := logAxis(times, 10, bandsLeft+20, wideWidth-180)
	for i, result := range r.Results {
		y := p.band(result.Name, i, 1+len(result.Baselines))
		p.line("hoist", a.at(result.P50), y, a.at(result.P99), y)
		p.line("hoist", a.at(result.P99), y-4, a.at(result.P99), y+4)
		for _, c := range result.contenders() {
			class := colours.class(c.Name)
			for _, ns := range c.Samples {
				p.dot(class+" sample", "", a.at(ns), y, 2.5)
			}
			p.dot(class, c.Name+": "+duration(c.Median), a.at(c.Median), y, 4.5)
			p.label("end", duration(c.Median), a.to+78, y)
			p.label(class, shorten(c.Name, 12), a.to+86, y)
			y += rowHeight
		}
	}
	p.rule(a, roundDuration)
	return p
}

func (r *Report) ratioPlot(colours palette) *plot {
	compared := slices.DeleteFunc(slices.Clone(r.Results), func(c Result) bool { return len(c.Baselines) == 0 })
	if len(compared) == 0 {
		return nil
	}
	// A few huge ratios must not flatten those near 1, so their bars are cut short.
	const most = 16
	ratios := []float64{0.5, 2}
	for _, result := range compared {
		for _, c := range result.Baselines {
			ratios = append(ratios, min(max(c.Ratio, 1.0/most), most))
		}
	}
	p := &plot{Title: "Hoist's time over a baseline's", Width: wideWidth, Height: bandsTop,
		Note: fmt.Sprintf("To the left of 1 ×, Hoist is faster. A bar is cut short beyond 1/%d or %d.", most, most)}
	a := logAxis(ratios, 2, bandsLeft+20, wideWidth-180)
	for i, result := range compared {
		y := p.band(result.Name, i, len(result.Baselines))
		for _, c := range result.Baselines {
			class := colours.class(c.Name)
			p.bar(class, duration(result.mean())+" over "+duration(c.Median), a.at(1), y-5.5, a.at(c.Ratio), y+5.5)
			p.label("end", threeDigits(c.Ratio)+" ×", a.to+78, y)
			p.label(class, shorten(c.Name, 12), a.to+86, y)
			y += rowHeight
		}
	}
	p.line("parity", a.at(1), bandsTop, a.at(1), p.Height)
	p.rule(a, func(v float64) string {
		if v < 1 {
			return "1/" + short(1/v) + " ×"
		}
		return short(v) + " ×"
	})
	return p
}

// curvePlot shows the rate of a family of cases, against their parameter.
func (r *Report) curvePlot(colours palette, family, title, note string) *plot {
	cases := slices.DeleteFunc(slices.Clone(r.Results), func(c Result) bool { name, _ := c.family(); return name != family })
	if len(cases) < 2 {
		return nil
	}
	unit := "millions a second"
	if cases[0].Bytes > 0 {
		unit = "GB/s"
	}
	rate := func(result Result, c Comparison) float64 {
		if result.Bytes > 0 {
			return float64(result.Bytes) / plausible(c.Median)
		}
		return 1e3 / plausible(c.Median)
	}
	var top float64
	for _, result := range cases {
		for _, c := range result.contenders() {
			top = max(top, rate(result, c))
		}
	}
	const left, right, bottom = 50, 460, 240
	p := &plot{Title: title, Note: note, Width: 470, Height: bottom + 28, Half: true}
	a := linearAxis(top, bottom, 32)
	p.label("tick", unit, 6, 10)
	for _, tick := range a.ticks {
		p.line("grid", left, a.at(tick), right, a.at(tick))
		p.label("tick end", short(tick), left-8, a.at(tick))
	}
	last := map[string][2]float64{}
	for i, result := range cases {
		x := left + (right-left)*(float64(i)+0.5)/float64(len(cases))
		_, parameter := result.family()
		p.label("tick middle", shorten(parameter, 10), x, bottom+16)
		// Hoist is drawn last, on top.
		for _, c := range slices.Backward(result.contenders()) {
			class, y := colours.class(c.Name), a.at(rate(result, c))
			if from, ok := last[c.Name]; ok {
				p.line(class, from[0], from[1], x, y)
			}
			p.dot(class, c.Name+": "+threeDigits(rate(result, c))+" "+unit, x, y, 4)
			last[c.Name] = [2]float64{x, y}
		}
	}
	for _, name := range colours {
		if _, drawn := last[name]; drawn {
			p.Legend = append(p.Legend, mark{Class: colours.class(name), Text: name})
		}
	}
	return p
}
