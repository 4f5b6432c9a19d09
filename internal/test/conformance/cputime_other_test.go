//go:build !unix

package conformance_test

import (
	"time"
)

func processTime() (time.Duration, bool) { return 0, false }
