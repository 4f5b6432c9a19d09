package bench

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"time"
)

//go:embed page.html
var page string

// WriteHTML writes one page of plots. It has no script, and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Parse(page)
	if err != nil {
		return err
	}
	colours := r.colours()
	plots := []*plot{
		r.ratioPlot(colours),
		r.timePlot(colours),
		r.curvePlot(colours, "upload", "Upload by size", "From a Go slice. The baselines in C copy from pinned memory."),
		r.curvePlot(colours, "download", "Download by size", "To a Go slice. The baselines in C copy to pinned memory."),
		r.curvePlot(colours, "goroutines", "Launches by goroutines", "All together, with a stream each. The baselines use threads."),
	}
	table := r.table("\n")
	return t.Execute(w, map[string]any{
		"Report": r, "Setting": r.setting(), "Time": r.Time.UTC().Format(time.DateTime),
		"Plots":    slices.DeleteFunc(plots, func(p *plot) bool { return p == nil }),
		"Headings": table[0], "Rows": table[1:],
	})
}

// palette lists the contenders, each of which has one colour on the whole page.
type palette []string

func (r *Report) colours() (p palette) {
	for _, result := range r.Results {
		for _, c := range result.contenders() {
			if !slices.Contains(p, c.Name) {
				p = append(p, c.Name)
			}
		}
	}
	return p
}

// class returns one of page.html's. No baseline ever gets Hoist's.
func (p palette) class(name string) string {
	rivals := []string{"b1", "b2", "b3", "b4", "b5"}
	if i := slices.Index(p, name); i > 0 {
		return rivals[(i-1)%len(rivals)]
	}
	return "hoist"
}
