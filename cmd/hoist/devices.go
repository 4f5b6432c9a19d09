package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hoist-gpu/hoist/devices"
)

func devicesCommand(common *commonFlags) *cobra.Command {
	var asJSON, verbose, arch bool
	c := &cobra.Command{
		Use:   "devices",
		Short: "List the devices, best first",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			eng, err := common.open()
			if err != nil {
				return err
			}
			defer eng.Close()
			var infos []devices.Info
			for _, d := range eng.Devices() {
				infos = append(infos, d.Info())
			}
			if absent := eng.Absent(); verbose {
				for _, backend := range slices.Sorted(maps.Keys(absent)) {
					fmt.Fprintln(c.ErrOrStderr(), absent[backend])
				}
			}
			switch {
			case arch:
				return printArchitectures(c.OutOrStdout(), infos, asJSON)
			case asJSON:
				return printJSON(c.OutOrStdout(), infos)
			}
			return printDevices(c.OutOrStdout(), infos, verbose)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	c.Flags().BoolVarP(&verbose, "verbose", "v", false, "add limits, and say why a back end has no device")
	c.Flags().BoolVar(&arch, "arch", false, "print each GPU's architecture on a line, for build scripts")
	return c
}

// printArchitectures prints nothing for a machine with no GPU, which is no failure.
func printArchitectures(w io.Writer, infos []devices.Info, asJSON bool) (err error) {
	archs := []string{}
	for _, info := range infos {
		switch {
		case info.Type == devices.CPU:
		case info.Arch == "":
			err = errors.Join(err, fmt.Errorf("the architecture of %s (%s) is unknown", info.ID, info.Name))
		default:
			archs = append(archs, info.Arch)
		}
	}
	if asJSON {
		return errors.Join(printJSON(w, archs), err)
	}
	for _, arch := range archs {
		if _, err := fmt.Fprintln(w, arch); err != nil {
			return err
		}
	}
	return err
}

func printDevices(w io.Writer, infos []devices.Info, verbose bool) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, "ID\tNAME\tTYPE\tARCH\tMEMORY\tUNITS\tDRIVER")
	for _, d := range infos {
		fmt.Fprintf(t, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n", d.ID, d.Name, d.Type, d.Arch, byteSize(d.Memory), d.ComputeUnits, d.Driver)
	}
	for _, d := range infos {
		if len(d.SubDevices) > 0 {
			fmt.Fprintf(t, "\n%s has the sub-devices %s\n", d.ID, strings.Join(d.SubDevices, ", "))
		}
		if verbose {
			fmt.Fprintf(t, "\n%s\n  largest buffer\t%s\n  local memory\t%s\n  largest group\t%d items, %v\n  largest grid\t%v groups\n",
				d.ID, byteSize(d.MaxAlloc), byteSize(int64(d.LocalMemory)), d.MaxGroupItems, d.MaxGroupSize, d.MaxGroups)
			fmt.Fprintf(t, "  sub-group\t%d items\n  float64\t%t\n  cooperative launch\t%t\n", d.SubgroupSize, d.Float64, d.Cooperative)
		}
	}
	return t.Flush()
}

func byteSize(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}
