package randomkernels

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKernelsDependOnSeedAndNumberAlone(t *testing.T) {
	for number := range 50 {
		k, again := Generate(7, number), Generate(7, number)
		require.Equal(t, k, again)
		require.NotEqual(t, k.Source, Generate(8, number).Source)
	}
}

// A feature that has nothing to work on writes nothing, which no comparison of results would show.
func TestAFeatureShowsInMostKernelsThatHaveItAndInNoOther(t *testing.T) {
	signs := map[string]string{
		"storage":     `lib\.(New|Pair|Sequence)\(|return a\[`,
		"rounds":      `s\d+ := lib\.Pair`,
		"library":     `subtle\.|bytes\.|slices\.Equal|bits\.(Div|Rem)|math\.(Modf|Max\(|Min|Dim|Frexp|Ldexp|Copysign|Nextafter)`,
		"shifts":      `\((1|3|127|-1|1\.0|'a') ?<<|\[1<<`,
		"order":       `step := `,
		"division":    ` d := |!= 0 && .*&1 == 0\)|== 0 \|\| .* > 1\)`,
		"copy":        `\bcopy\(`,
		"literals":    `\[\][\w.\[\]]+\{|:= &\([^*]|&lib\.Cell`,
		"variadic":    `lib\.(Total|Raise|List)|cmp\.Or`,
		"nil":         `maybe|lib\.(Length|OrElse|Apply)`,
		"endian":      `Endian\.`,
		"tables":      `k\d+t\d+\[[^\n]*:`,
		"strings":     `string\(`,
		"interfaces":  `lib\.Mixer|fnv\.|binary\.ByteOrder`,
		"errors":      `lib\.(Halve|Quarter)`,
		"iterators":   `lib\.(Run|Few)|yield`,
		"complex":     `complex`,
		"peritem":     `lib\.(AddTo|Link)`,
		"collectives": `kernels\.(Sum|Min|Max|Reduce|\w*Scan\w*|Broadcast|Any|All)\(`,
		"subgroups":   `subgroup\.`,
		"indices":     `g\.Indices\(`,
		"sizes":       `g\.RequireSize`,
		"atomics":     `kernels\.Atomic(Min|Max)|kernels\.AtomicAdd\(&(own|bins|count|\(|b\d+\[[^0])`,
		"chain":       `kernels\.WaitWhile`,
		"wide":        `\bwide\b|\*\(\*\[\d+\]\w+\)\(b\d|b\d+\[id\](, b| = tile)`,
		"halves":      `Float16`,
		"dots":        `kernels\.Dot`,
		"carries":     `carry\d+ := bits`,
		"halving":     `/ -?0x1(\.8)?p`,
		"unroll":      `//hoist:unroll`,
		"registers":   ` registers=\d`,
		"fastmath":    ` fastmath\n`,
		"generic":     ` types=`,
		"structs":     `type K\d+Slices`,
		"readonly":    `kernels\.ReadOnly`,
		"large":       `var large `,
		"bounds":      `var sum uint64`,
		"ranges":      `\bn\d+ := `,
		"barriers":    `held := `,
	}
	// The signs of these also match what another feature writes.
	alsoFrom := map[string][]string{
		"storage": {"rounds"}, "copy": {"rounds", "barriers"}, "iterators": {"rounds"}, "interfaces": {"rounds"}, "literals": {"order"}, "variadic": {"order"},
	}
	var all []*Kernel
	for number := range 400 {
		all = append(all, Generate(1, number))
	}
	for _, feature := range Features() {
		require.Contains(t, signs, feature)
		sign := regexp.MustCompile(signs[feature])
		having, showing := 0, 0
		for _, k := range all {
			shows := sign.MatchString(k.Source)
			switch {
			case slices.Contains(k.Features, feature):
				having++
				if shows {
					showing++
				}
			case !slices.ContainsFunc(k.Features, func(f string) bool { return slices.Contains(alsoFrom[feature], f) }):
				assert.False(t, shows, "%s has %q, and not the feature %s", k.Name, sign.FindString(k.Source), feature)
			}
		}
		assert.Greater(t, 2*showing, having, "the feature %s", feature)
	}
}

func TestSomeKernelCallsEachFunctionForGroupsAndItems(t *testing.T) {
	var all strings.Builder
	for number := range 400 {
		all.WriteString(Generate(1, number).Source)
	}
	for prefix, names := range map[string]string{
		"kernels.": `Sum Min Max Reduce ExclusiveScan InclusiveScan ExclusiveScanFunc Broadcast Any All
			AtomicAdd AtomicMin AtomicMax LoadAcquire StoreRelease WaitWhile
			ToFloat16 ToBFloat16 Float16FromBits BFloat16FromBits DotInt8x4 DotUint8x4`,
		"subgroup.": "Of OfSize Sum Min Max Reduce ExclusiveScan InclusiveScan ExclusiveScanFunc Broadcast Shuffle Any All Ballot Match",
		"g.":        "Indices Len RequireSize RequireSize3",
		"it.":       "Rank",
	} {
		for name := range strings.FieldsSeq(names) {
			assert.True(t, strings.Contains(all.String(), prefix+name+"("), "no kernel calls %s%s", prefix, name)
		}
	}
}

// What fails a check in an unchecked kernel is undefined, and a trial that is never launched tests nothing.
func TestOnlyCheckedKernelsHaveTrialsAndEachIsCounted(t *testing.T) {
	condition := regexp.MustCompile(`trial == (\d+)`)
	total := 0
	for number := range 200 {
		k := Generate(1, number)
		total += k.Trials
		for _, match := range condition.FindAllStringSubmatch(k.Source, -1) {
			trial, err := strconv.Atoi(match[1])
			require.NoError(t, err)
			require.LessOrEqual(t, trial, k.Trials, k.Name)
			require.NotContains(t, k.Source, " unchecked", k.Name)
		}
	}
	assert.Greater(t, total, 100)
}
