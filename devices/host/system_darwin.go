package host

import "golang.org/x/sys/unix"

func describeSystem() system {
	s := unknownSystem
	if name, err := unix.Sysctl("machdep.cpu.brand_string"); err == nil {
		s.name = name
	}
	if memory, err := unix.SysctlUint64("hw.memsize"); err == nil {
		s.memory = int64(memory)
	}
	return s
}
