package host

import (
	"os"
	"regexp"
	"sync"

	"golang.org/x/sys/unix"
)

var describeSystem = sync.OnceValue(func() system {
	s := unknownSystem
	if text, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(text); match != nil {
			s.name = string(match[1])
		}
	}
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		s.memory = int64(info.Totalram) * int64(info.Unit)
	}
	return s
})
