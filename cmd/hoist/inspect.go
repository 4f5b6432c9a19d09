package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/compiler/bindgen"
)

func inspectCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "inspect [--json] FILE",
		Short: "List a file's images, with their kernels, globals and specialization constants",
		Args:  wantArgs(1, false),
		RunE: func(c *cobra.Command, args []string) error {
			_, file, err := readImages(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(c.OutOrStdout(), file)
			}
			return printImages(c.OutOrStdout(), file, cxxNames(c, boundNames(file.Images)))
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return c
}

func printImages(out io.Writer, file *images.File, names map[string]bindgen.CXXName) error {
	w := bufio.NewWriter(out)
	for i, image := range file.Images {
		if i > 0 {
			fmt.Fprintln(w)
		}
		printImage(w, i, image, names)
	}
	for i, skipped := range file.Skipped {
		if i == 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, "skipped", printable(skipped))
	}
	return w.Flush()
}

func printImage(w io.Writer, index int, image *images.Image, names map[string]bindgen.CXXName) {
	title := string(image.Format) + when(image.Version != "", " "+image.Version) + when(image.Arch != "", " for "+image.Arch)
	fmt.Fprintf(w, "image %d: %s, %d bytes\n", index, printable(title), len(image.Data))
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "  %-9s %s\n", label, printable(text))
		}
	}
	line("inside", strings.Join(image.Containers, " > "))
	line("compile", image.CompileOptions)
	line("link", image.LinkOptions)
	line("needs", when(image.Float64, "float64"))
	for _, k := range image.Kernels {
		size, most := k.RequiredGroup, k.MaxGroup
		line("kernel", k.String()+
			when(size != [3]int{}, fmt.Sprintf(", in groups of %dx%dx%d", size[0], size[1], size[2]))+
			when(most != [3]int{}, fmt.Sprintf(", in groups of %dx%dx%d by default and at most", most[0], most[1], most[2]))+
			when(k.DynamicLocal == images.Used, ", with extern __shared__ memory")+
			when(k.DynamicLocal == images.MaybeUsed, ", perhaps with extern __shared__ memory"))
		line("in C++", names[k.Name].String())
	}
	for _, g := range image.Globals {
		line("global", fmt.Sprintf("%s, %s%s", g.Name, &images.Type{Kind: images.Bits, Size: g.Size}, when(g.ReadOnly, ", read-only")))
		line("in C++", names[g.Name].String())
	}
	for _, c := range image.Constants {
		line("constant", fmt.Sprintf("%d:%s %s", c.ID, when(c.Name != "", " "+c.Name), c.Type))
	}
	for _, name := range image.Exports {
		line("export", name)
	}
	for _, name := range image.Imports {
		line("import", name)
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// printable keeps the names in a file from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\ufffd' }) {
		return strconv.Quote(text)
	}
	return text
}
