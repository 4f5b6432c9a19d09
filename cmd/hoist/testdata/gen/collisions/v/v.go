// Package v has the name of a variable in a global's method.
package v

type Cell struct{ N int32 }
