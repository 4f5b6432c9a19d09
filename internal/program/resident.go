package program

import "sync"

// residentCache remembers how many groups of a kernel the driver said run at once.
type residentCache struct {
	mu     sync.Mutex // guards groups
	groups map[residentKey]int
}

type residentKey struct {
	size  [3]uint32
	local int
}

// maxResident bounds the answers that one kernel keeps. A search for the best
// group and local memory may ask for millions, each once.
const maxResident = 256

func (c *residentCache) get(key residentKey) (int, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	groups, ok := c.groups[key]
	return groups, ok
}

func (c *residentCache) put(key residentKey, groups int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups == nil || len(c.groups) >= maxResident {
		c.groups = map[residentKey]int{}
	}
	c.groups[key] = groups
}

// residentGroups returns how many groups run at once. The caller keeps the module open.
func (b *Bound) residentGroups(size [3]uint32, local int) (int, error) {
	key := residentKey{size, local}
	if groups, ok := b.resident.get(key); ok {
		return groups, nil
	}
	groups, err := b.native.Resident(size, local+b.passed.total)
	if err != nil {
		return 0, b.dev.Check(err)
	}
	b.resident.put(key, groups)
	return groups, nil
}
