package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAVariableThatHidesGPUsIsQuoted(t *testing.T) {
	for value, want := range map[string]string{
		"":   `CUDA_VISIBLE_DEVICES="" hides every GPU; unset it`,
		"-1": `CUDA_VISIBLE_DEVICES="-1" hides every GPU; unset it`,
		"7":  `CUDA_VISIBLE_DEVICES="7" may hide every GPU; unset it`,
	} {
		t.Setenv("CUDA_VISIBLE_DEVICES", value)
		assert.Contains(t, adviseNoGPU(), want)
	}
}
