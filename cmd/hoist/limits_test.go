package main

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAbsurdFlagsAreRefusedByName(t *testing.T) {
	for line, want := range map[string]string{
		"--samples 9223372036854775807":  "samples are more than the limit of 1000000",
		"--samples 99999999999999999999": `"--samples" flag`,
		"--samples -1":                   "negative",
		"--sample-time 2562047h":         "the limit of an hour",
		"--samples 500000":               "the limit of an hour",
	} {
		fail(t, want, strings.Fields("bench --device host "+line)...)
	}
	for line, want := range map[string]string{
		"--items 9223372036854775807":              `--items "9223372036854775807": 9.22e+18 items are more than the limit`,
		"--items 4294967296x4294967296":            "1.84e+19 items are more than the limit",
		"--items 2000000000x65535x65535":           "more than the limit",
		"--items 99999999999999999999":             `--items "99999999999999999999"`,
		"--items 1 --group 4294967296x4294967296":  `--group "4294967296x4294967296"`,
		"--items 1 --device host:9999999999999999": "there is only host:0",
	} {
		fail(t, want, runWords(t, "empty "+line)...)
	}
}

func TestAbsurdSizesOfArgumentsAreRefused(t *testing.T) {
	needGPU(t)
	fail(t, "the output is larger than the limit", runWords(t, "churn --items 1 out:@:9223372036854775807 u32:1", scratchFile(t, nil))...)
	fail(t, "bytes of local memory", runWords(t, "reduce --items 1 null null local:9223372036854775807 i32:0")...)
}

func TestMoreThanTheMachinesMemoryIsRefused(t *testing.T) {
	assert.NoError(t, needMemory("it", 2*negligible))
	for _, size := range []int64{hostMemory(), math.MaxInt64} {
		assert.ErrorContains(t, needMemory("it", size), "it is too large for the "+byteSize(hostMemory())+" of memory")
	}
}

func TestAReportOfAbsurdShapeIsRefused(t *testing.T) {
	for results, want := range map[string]string{
		strings.Repeat("{},", mostResults) + "{}":                       "more than the limit of 10000 results",
		strings.Repeat("null,", mostResults) + "1":                      "more than the limit of 10000 results",
		`{"baselines":[` + strings.Repeat("{},", mostResults) + "{}]}":  "more than the limit of 10000 results",
		`{"name":"` + strings.Repeat("n", longestCaseName+1) + `"}, {}`: "is larger than the limit of 1 KiB",
	} {
		fail(t, want, "bench", "--from", scratchFile(t, []byte(`{"version":1,"results":[`+results+`]}`)))
	}
}

func TestPTXMayStartWithMoreThanAChunkOfComments(t *testing.T) {
	for _, filler := range []string{"// a line\n", "\n"} {
		text := strings.Repeat(filler, chunkSize/len(filler)+1) + ptxWith("late")
		assert.Contains(t, succeed(t, "inspect", scratchFile(t, []byte(text))), "late()")
	}
}

func TestAPipeIsReadUpToTheLimitAndNoFurther(t *testing.T) {
	text := strings.Repeat("0123456", chunkSize/2)
	size := int64(len(text))
	for _, expected := range []int64{0, 10, size, size + 10} {
		data, err := readAll(strings.NewReader(text), "pipe", expected, size)
		require.NoError(t, err)
		assert.True(t, text == string(data), "with %d bytes expected", expected)
		_, err = readAll(strings.NewReader(text), "pipe", expected, size-1)
		assert.ErrorContains(t, err, "pipe is larger than the limit")
	}
}
