package main

var tensor struct {
	Address uintptr
	Len     int
	Free    func()
}

var (
	mapped []byte
	unmap  func()
)

func fft(stream, data uintptr, n int) error { return nil }
