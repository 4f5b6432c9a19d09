package main

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// plane is a grey image, row after row.
type plane struct {
	pix  []uint8
	w, h int
}

// at returns the pixel at (x, y), or the nearest one inside the image.
func (p plane) at(x, y int) int32 {
	return int32(p.pix[min(max(y, 0), p.h-1)*p.w+min(max(x, 0), p.w-1)])
}

// smooth sums three pixels around (x, y) along (dx, dy), weighted 1, 2, 1.
func (p plane) smooth(x, y, dx, dy int) int32 {
	return p.at(x-dx, y-dy) + 2*p.at(x, y) + p.at(x+dx, y+dy)
}

// Blur is a 3×3 Gaussian filter.
//
//hoist:kernel
func Blur(g kernels.Group, dst, src []uint8, w, h int) {
	p := plane{src, w, h}
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x < w && y < h {
			sum := p.smooth(x, y-1, 1, 0) + 2*p.smooth(x, y, 1, 0) + p.smooth(x, y+1, 1, 0)
			dst[y*w+x] = uint8((sum + 8) / 16)
		}
	}
}

// Edges is Sobel's operator.
//
//hoist:kernel
func Edges(g kernels.Group, dst, src []uint8, w, h int) {
	p := plane{src, w, h}
	for it := range g.Items() {
		if x, y, _ := it.Global3(); x < w && y < h {
			gx := p.smooth(x+1, y, 0, 1) - p.smooth(x-1, y, 0, 1)
			gy := p.smooth(x, y+1, 1, 0) - p.smooth(x, y-1, 1, 0)
			dst[y*w+x] = uint8(min(max(gx, -gx)+max(gy, -gy), 255))
		}
	}
}
