package hostrange

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestARangeIsWritableOnlyIfAllOfItIs(t *testing.T) {
	page := os.Getpagesize()
	data, err := unix.Mmap(-1, 0, 4*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	require.NoError(t, unix.Mprotect(data[page:2*page], unix.PROT_READ))
	require.NoError(t, unix.Mprotect(data[3*page:], unix.PROT_NONE))
	for _, c := range []struct {
		from, to int
		writable bool
		err      error
	}{
		{0, page, true, nil},
		{1, page + 1, false, nil},
		{page, 3 * page, false, nil},
		{2 * page, 3 * page, true, nil},
		{2 * page, 3*page + 1, false, ErrUnreadable},
	} {
		writable, err := Of(data[c.from:c.to]).Writable()
		assert.Equal(t, c.err, err, "%v", c)
		assert.Equal(t, c.writable, writable, "%v", c)
	}
	require.NoError(t, unix.Munmap(data))
	_, err = Range{1, 2}.Writable()
	assert.Equal(t, ErrUnreadable, err, "nothing is mapped there")
}
