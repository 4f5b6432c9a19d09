//go:build !linux && !darwin && !windows

package host

func describeSystem() system { return unknownSystem }
