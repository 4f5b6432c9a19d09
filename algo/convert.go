package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/convert"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Convert sets each element of dst to the value of that of src. They have one length, and may be the same
// bytes if their types have one size. The results are the same on every device, but for the sign and payload of a NaN.
//
//   - An integer becomes another as in Go: it is extended by its sign, or cut to its low bits.
//   - A number becomes the nearest float, and of two the even one. It is rounded only once, and may become infinite.
//   - A float becomes an integer by losing its fraction. One beyond the type's range gives the nearer limit, and NaN gives 0.
//
// The device must support float64 only to convert between float64 and another type.
func Convert[To, From Element](s *queue.Stream, dst memory.Buffer[To], src memory.Buffer[From]) error {
	c := call.Begin(s, "Convert")
	call.Writes(c, "dst", dst)
	call.ReadsInPlace(c, "src", src)
	c.Length("dst", dst.Len(), src.Len(), "as many as src")
	convert.Elements(c, dst, src)
	return c.End()
}
