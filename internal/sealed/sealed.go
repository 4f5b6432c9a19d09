// Package sealed marks public interfaces that only Hoist implements, so that
// they can gain methods without breaking anyone.
package sealed

// Interface is embedded by a sealed interface.
type Interface interface{ sealed() }

// Mark is embedded by its implementations.
type Mark struct{}

func (Mark) sealed() {}
