package host

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A cgroup is the folder of a control group that the process is in, directly or not.
type cgroup struct {
	root    fs.FS
	folder  string
	version *cgroupVersion
}

// cgroupVersion names the files of one version of the memory controller.
type cgroupVersion struct {
	limits []string
	usage  string
	// reclaimable are the rows of memory.stat that count caches, which give way to buffers.
	reclaimable []string
}

var (
	cgroupV1 = &cgroupVersion{
		limits:      []string{"memory.limit_in_bytes"},
		usage:       "memory.usage_in_bytes",
		reclaimable: []string{"total_active_file", "total_inactive_file"},
	}
	// Above memory.high a process is not killed, but is slowed almost to a halt.
	cgroupV2 = &cgroupVersion{
		limits:      []string{"memory.max", "memory.high"},
		usage:       "memory.current",
		reclaimable: []string{"active_file", "inactive_file", "slab_reclaimable"},
	}
)

// findCgroups returns the process's cgroups and their ancestors, where those allow less than the physical memory.
func findCgroups(root fs.FS, physical int64) (found []cgroup) {
	for _, version := range []*cgroupVersion{cgroupV1, cgroupV2} {
		top, own := version.locate(root)
		for below := own; ; below = path.Dir(below) {
			c := cgroup{root: root, folder: path.Join(".", top, below), version: version}
			if c.limit() < physical && (below == own || c.coversChildren()) {
				found = append(found, c)
			}
			if below == "/" {
				break
			}
		}
	}
	return found
}

// locate returns where the hierarchy is mounted, and the absolute path of the
// process's cgroup below that. A container may have only a part of it mounted.
func (v *cgroupVersion) locate(root fs.FS) (top, own string) {
	member := v.membership(root)
	mounts := v.mounts(root)
	for _, m := range mounts {
		rest, within := strings.CutPrefix(member+"/", strings.TrimSuffix(m.shows, "/")+"/")
		// A cgroup outside the process's namespace has a path that starts with "/..".
		outside := strings.HasPrefix(rest, "../")
		rest = path.Clean("/" + rest)
		// The mount that shows the most ancestors is the best, and a later one hides an earlier.
		if within && !outside && (len(rest) > len(own) || m.at == top) {
			top = m.at
			own = rest
		}
	}
	if top == "" {
		return mounts[0].at, "/"
	}
	return top, own
}

// membership returns the path of the process's cgroup in the hierarchy.
func (v *cgroupVersion) membership(root fs.FS) string {
	text, _ := fs.ReadFile(root, "proc/self/cgroup") // without which only the top is read
	for line := range strings.SplitSeq(string(text), "\n") {
		fields := strings.SplitN(line, ":", 3)
		if len(fields) < 3 {
			continue
		}
		if v == cgroupV2 && fields[1] == "" || v == cgroupV1 && listsMemory(fields[1]) {
			return fields[2]
		}
	}
	return "/"
}

func listsMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }

// A mount shows the cgroup of one path at another.
type mount struct{ shows, at string }

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mounts returns the hierarchy's mounts, or else its usual place.
func (v *cgroupVersion) mounts(root fs.FS) (found []mount) {
	text, _ := fs.ReadFile(root, "proc/self/mountinfo")
	for line := range strings.Lines(string(text)) {
		before, after, _ := strings.Cut(line, " - ")
		place := strings.Fields(before)
		kind := strings.Fields(after)
		if len(place) < 5 || len(kind) < 2 {
			continue
		}
		if v == cgroupV2 && kind[0] == "cgroup2" || v == cgroupV1 && kind[0] == "cgroup" && listsMemory(kind[len(kind)-1]) {
			found = append(found, mount{shows: unescapeMount.Replace(place[3]), at: unescapeMount.Replace(place[4])})
		}
	}
	switch {
	case len(found) > 0:
		return found
	case v == cgroupV1:
		return []mount{{shows: "/", at: "/sys/fs/cgroup/memory"}}
	}
	return []mount{{shows: "/", at: "/sys/fs/cgroup"}}
}

// number returns what a file holds, or otherwise if that is no number, as "max" is not.
func (c cgroup) number(file string, otherwise int64) int64 {
	text, _ := fs.ReadFile(c.root, path.Join(c.folder, file))
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil || n < 0 {
		return otherwise
	}
	return n
}

func (c cgroup) stat() map[string]int64 { return readTable(c.root, path.Join(c.folder, "memory.stat")) }

// coversChildren is false only in version 1, on older kernels.
func (c cgroup) coversChildren() bool { return c.number("memory.use_hierarchy", 1) != 0 }

func (c cgroup) limit() int64 {
	limit := int64(unlimited)
	for _, file := range c.version.limits {
		limit = min(limit, c.number(file, unlimited))
	}
	// Version 1 also tells of ancestors that a container cannot see.
	if inherited, known := c.stat()["hierarchical_memory_limit"]; known {
		limit = min(limit, inherited)
	}
	return limit
}

// bound takes the bytes that this process has touched, and those that it will use and the cgroup has not counted yet.
func (c cgroup) bound(resident, untouched int64) bound {
	limit := c.limit()
	used := c.number(c.version.usage, 0)
	stat := c.stat()
	for _, row := range c.version.reclaimable {
		used -= stat[row]
	}
	// A sandbox may show a cgroup's limit and not its use, which is at least that of this process.
	used = max(used, resident)
	// The program's code, its page tables and its other objects need memory too.
	spare := max(limit/64, min(limit/8, 32<<20))
	room := limit - spare - used - untouched
	return bound{room: max(0, room), name: "the memory limit of the cgroup /" + c.folder, limit: limit}
}
