package collectives

//hoist:kernel
func VariableRange(g G, x []int32) {
	//hoist:unroll
	for i := range x { // want `for` needs a constant number of steps
		x[i] = 1
	}
}

//hoist:kernel
func VariableFor(g G, n int, x []int32) {
	//hoist:unroll
	for i := 0; i < n; i++ { // want `for` needs a constant number of steps
		x[i] = 1
	}
}

//hoist:kernel
func Endless(g G, x []int32) {
	//hoist:unroll
	for { // want `for` needs a constant number of steps
		x[0]++
	}
}

//hoist:kernel
func TooLong(g G, x []int32) {
	//hoist:unroll
	for i := range 1025 { // want `for` at most 1024
		x[i] = 1
	}
}

//hoist:kernel
func OverItems(g G) {
	//hoist:unroll 2
	for range g.Items() { // want `for` cannot be unrolled
	}
}

//hoist:kernel
func OverIndices(g G, n int) {
	//hoist:unroll
	for range g.Indices(n) { // want `for` cannot be unrolled
	}
}

//hoist:kernel
func OverString(g G, x []int32) {
	//hoist:unroll
	for i, r := range "abc" { // want `for` cannot be unrolled
		x[i] = r
	}
}

func twice(yield func(int) bool) { _ = yield(0) && yield(1) }

//hoist:kernel
func OverFunction(g G, x []int32) {
	//hoist:unroll
	for i := range twice { // want `for` cannot be unrolled
		x[i] = 1
	}
}
