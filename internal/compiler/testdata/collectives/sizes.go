package collectives

//hoist:kernel group=64
func AgainstTheDirective(g G) {
	g.RequireSize(128) // want `g.Req` this requires groups of 128, and the kernel has 64
}

//hoist:kernel group=8x8
func AnotherShape(g G) {
	g.RequireSize(64) // want `g.Req` this requires groups of 64, and the kernel has 8x8
}

//hoist:kernel
func AgainstAnotherCall(g G, n int) {
	g.RequireSize(32)
	if n > 0 {
		g.RequireSize3(32, 2, 1) // want `g.Req` this requires groups of 32x2, and the kernel has 32
	}
}

//hoist:kernel
func VariableSize(g G, n int) {
	g.RequireSize(n) // want `g.Req` must be constants
}

//hoist:kernel
func NoItems(g G) {
	g.RequireSize(0) // want `g.Req` for 1 to 1024 items
}

//hoist:kernel
func NegativeAxes(g G) {
	g.RequireSize3(-4, -4, 1) // want `g.Req` for 1 to 1024 items
}

//hoist:kernel
func TooManyItems(g G) {
	g.RequireSize3(32, 32, 2) // want `g.Req` for 1 to 1024 items
}
