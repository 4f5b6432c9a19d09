package images

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
)

func TestPTXAndItsCubinRecordTheLargestGroup(t *testing.T) {
	for _, data := range features.Images("bounded.ptx", "bounded.cubin") {
		image := onlyImage(t, data)
		for name, want := range map[string][3]int{"row": {96, 1, 1}, "large": {512, 1, 1}, "block": {8, 4, 2}} {
			assert.Equal(t, want, kernel(t, image, name).MaxGroup, image.Format)
			assert.Zero(t, kernel(t, image, name).RequiredGroup, image.Format)
		}
	}
	assert.Zero(t, kernel(t, sampleImage(t, "by-hand.cubin"), "large").MaxGroup, "it has a required group")
}
