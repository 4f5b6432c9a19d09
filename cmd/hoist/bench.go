package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hoist-gpu/hoist/bench"
)

type benchFlags struct {
	opts            bench.Options
	baselines       []string
	json, benchstat bool
	html, from      string
}

func benchCommand(common *commonFlags) *cobra.Command {
	var f benchFlags
	c := &cobra.Command{
		Use:   "bench",
		Short: "Measure launch latency and throughput on the first device",
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return f.run(c, common) },
	}
	flags := c.Flags()
	flags.BoolVar(&f.json, "json", false, "print JSON, which --from reads")
	flags.BoolVar(&f.benchstat, "benchstat", false, "print the format that benchstat reads")
	flags.StringVar(&f.html, "html", "", "also write a page of plots to this `file`")
	flags.StringVar(&f.from, "from", "", "measure nothing, and show the report in this JSON `file`")
	flags.StringVar(&f.opts.Cases, "cases", "", "run only the cases that match this regular expression")
	flags.IntVar(&f.opts.Samples, "samples", 0, "samples of each case (default 15)")
	flags.DurationVar(&f.opts.SampleTime, "sample-time", 0, "about how long a sample takes (default 20ms)")
	flags.BoolVar(&f.opts.Unverified, "unverified", false, "do not check results, for a driver that executes nothing")
	flags.StringArrayVar(&f.baselines, "baseline", nil, "compare with a program, as NAME=COMMAND (bench/run supplies these)")
	return c
}

func (f *benchFlags) run(c *cobra.Command, common *commonFlags) (err error) {
	if f.json && f.benchstat {
		return errors.New("choose one of --json and --benchstat; --from shows stored JSON in any form")
	}
	// A page that cannot be written is better refused before the measuring.
	var page *output
	if c.Flags().Changed("html") {
		if page, err = newOutput(f.html); err != nil {
			return err
		}
		if page.isStdout && (f.json || f.benchstat) {
			return errors.New("the page and the report cannot both go to standard output")
		}
	}
	var report *bench.Report
	if c.Flags().Changed("from") {
		report, err = f.read(c)
	} else {
		report, err = f.measure(c, common)
	}
	// The cases before a failure are still shown.
	if err != nil && (report == nil || len(report.Results) == 0) {
		return err
	}
	return errors.Join(err, f.show(c.OutOrStdout(), report, page))
}

func (f *benchFlags) read(c *cobra.Command) (*bench.Report, error) {
	for _, name := range []string{"cases", "samples", "sample-time", "unverified", "baseline"} {
		if c.Flags().Changed(name) {
			return nil, fmt.Errorf("--from measures nothing, so it takes no --%s", name)
		}
	}
	return readReport(f.from)
}

func (f *benchFlags) measure(c *cobra.Command, common *commonFlags) (*bench.Report, error) {
	opts := f.opts
	for _, text := range f.baselines {
		name, command, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--baseline %q: want NAME=COMMAND", text)
		}
		opts.Baselines = append(opts.Baselines, bench.Baseline{Name: name, Command: strings.Fields(command)})
	}
	eng, err := common.open()
	if err != nil {
		return nil, err
	}
	defer eng.Close()
	if err := checkCases(opts.Cases, eng.Devices()[0].Info()); err != nil {
		// A mistake in the flags is the more useful complaint.
		return nil, cmp.Or(checkSamples(eng, opts), err)
	}
	if stderr, ok := c.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(stderr.Fd())) {
		progress := caseProgress{to: stderr}
		opts.Progress = progress.show
		defer progress.clear()
	}
	return bench.Run(c.Context(), eng, opts)
}

func (f *benchFlags) show(stdout io.Writer, report *bench.Report, page *output) (err error) {
	switch {
	case f.json:
		err = report.WriteJSON(stdout)
	case f.benchstat:
		err = report.WriteBenchstat(stdout)
	case page == nil || !page.isStdout:
		err = report.WriteTable(stdout)
	}
	if page == nil {
		return err
	}
	html, failure := renderPage(report)
	if failure != nil {
		return errors.Join(err, failure)
	}
	page.data = html
	return errors.Join(err, writeOutputs(stdout, page))
}

// caseProgress draws only between cases, so that it disturbs no measurement.
// A bar that cannot be drawn is no reason to stop.
type caseProgress struct {
	to  io.Writer
	bar *progressbar.ProgressBar
}

func (p *caseProgress) show(done, total int, name string) {
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.to), progressbar.OptionSetWidth(30),
			progressbar.OptionShowCount(), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	_ = p.bar.Set(done)
	p.bar.Describe(name)
}

func (p *caseProgress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
