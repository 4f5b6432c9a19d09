package main

import "github.com/hoist-gpu/hoist/kernels"

// These are the kernels of filters.cl, for the CPU.

// pixel returns the pixel at (x, y), or the nearest one inside the image.
func pixel(src []uint8, x, y int, w, h int32) int32 {
	return int32(src[min(max(y, 0), int(h)-1)*int(w)+min(max(x, 0), int(w)-1)])
}

// smooth sums three pixels around (x, y) along (dx, dy), weighted 1, 2, 1.
func smooth(src []uint8, x, y, dx, dy int, w, h int32) int32 {
	return pixel(src, x-dx, y-dy, w, h) + 2*pixel(src, x, y, w, h) + pixel(src, x+dx, y+dy, w, h)
}

// blur is a 3×3 Gaussian filter.
func blur(g kernels.Group, dst, src []uint8, w, h int32) {
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x < int(w) && y < int(h) {
			sum := smooth(src, x, y-1, 1, 0, w, h) + 2*smooth(src, x, y, 1, 0, w, h) + smooth(src, x, y+1, 1, 0, w, h)
			dst[y*int(w)+x] = uint8((sum + 8) / 16)
		}
	}
}

// edges is Sobel's operator.
func edges(g kernels.Group, dst, src []uint8, w, h int32) {
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x < int(w) && y < int(h) {
			gx := smooth(src, x+1, y, 0, 1, w, h) - smooth(src, x-1, y, 0, 1, w, h)
			gy := smooth(src, x, y+1, 1, 0, w, h) - smooth(src, x, y-1, 1, 0, w, h)
			dst[y*int(w)+x] = uint8(min(max(gx, -gx)+max(gy, -gy), 255))
		}
	}
}
