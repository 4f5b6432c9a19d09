package kernels

// DotInt8x4 returns sum plus the dot product of a and b, each of which holds
// four int8 values. The sum wraps around.
func DotInt8x4(a, b uint32, sum int32) int32 {
	return sum +
		int32(int8(a))*int32(int8(b)) +
		int32(int8(a>>8))*int32(int8(b>>8)) +
		int32(int8(a>>16))*int32(int8(b>>16)) +
		int32(int8(a>>24))*int32(int8(b>>24))
}

// DotUint8x4 returns sum plus the dot product of a and b, each of which holds
// four uint8 values. The sum wraps around.
func DotUint8x4(a, b, sum uint32) uint32 {
	return sum +
		(a&0xff)*(b&0xff) +
		(a>>8&0xff)*(b>>8&0xff) +
		(a>>16&0xff)*(b>>16&0xff) +
		(a>>24)*(b>>24)
}
