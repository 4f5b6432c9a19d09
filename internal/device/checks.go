package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
)

// Checks explains the codes with which compiled Go kernels report failures.
// A code is a hash, so that loading a program again adds nothing.
type Checks struct {
	mu    sync.Mutex
	known map[uint32][]check
}

type check struct{ kernel, text string }

// Add takes a manifest's Checks.
func (c *Checks) Add(kernel string, texts map[uint32]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[uint32][]check{}
	}
	for code, text := range texts {
		if !slices.Contains(c.known[code], check{kernel, text}) {
			c.known[code] = append(c.known[code], check{kernel, text})
		}
	}
}

// Failure returns the panic that code stands for, as the CPU would report it.
func (c *Checks) Failure(code uint32) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range c.known[code] {
		reason, stack, _ := strings.Cut(k.text, "\n")
		this := fmt.Errorf("kernel %s: %w", k.kernel, &devices.PanicError{Value: errors.New(reason), Stack: stack})
		if err != nil {
			this = fmt.Errorf("%w\nor else in %w", err, this)
		}
		err = this
	}
	if err == nil {
		return fmt.Errorf("a kernel failed the check %#x, which no manifest lists", code)
	}
	return err
}
