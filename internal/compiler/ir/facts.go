package ir

import "slices"

// fact says that, at some point, a Var or a value lies from least to most, taken as unsigned.
type fact struct {
	of          *Var
	about       *Value
	least, most uint64
}

// facts holds the most recent last.
type facts []fact

// maxFacts keeps the cost of a jump constant.
const maxFacts = 32

// with leaves fs as it is, so that labels can share it.
func (fs facts) with(f fact) facts { return append(slices.Clone(fs[max(0, len(fs)+1-maxFacts):]), f) }

func (fs facts) without(unwanted func(fact) bool) facts {
	return slices.DeleteFunc(slices.Clone(fs), unwanted)
}

// bounds returns what is known about an integer.
func (fs facts) bounds(v *Value) (least, most uint64) {
	least, most = v.constantOr(0), v.Max
	for _, f := range fs {
		if f.about == v {
			least, most = max(least, f.least), min(most, f.most)
		}
	}
	return least, most
}

// given adds what follows if cond has that outcome.
func (fs facts) given(cond *Value, outcome bool) facts {
	if cond.Op != Lt && cond.Op != Le || cond.Signed || cond.Args[0].Type.IsFloat() {
		return fs
	}
	low, high, gap := cond.Args[0], cond.Args[1], uint64(0)
	if !outcome {
		low, high = high, low
	}
	if (cond.Op == Lt) == outcome {
		gap = 1
	}
	switch {
	case low.Op == Const && low.Bits < high.Max:
		return fs.with(fact{about: high, least: low.Bits + gap, most: high.Max})
	case high.Op == Const && high.Bits >= gap:
		return fs.with(fact{about: low, most: high.Bits - gap})
	}
	return fs
}
