package program

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
)

// encodeConstants checks each value against every image that declares its ID.
func encodeConstants(all []*image, given map[uint32]any) (map[uint32][]byte, error) {
	encoded := map[uint32][]byte{}
	var declared []string
	for _, img := range all {
		for _, c := range img.Constants {
			declared = append(declared, strconv.Itoa(int(c.ID)))
			value, ok := given[c.ID]
			if !ok {
				continue
			}
			fits := value != nil
			if fits {
				got, err := layout.Of(reflect.TypeOf(value))
				fits = err == nil && layout.Match(got, c.Type) == nil
			}
			if !fits {
				return nil, fmt.Errorf("%w: specialization constant %d: got %T, want %s", devices.ErrBadArgument, c.ID, value, c.Type)
			}
			encoded[c.ID] = valueBytes(reflect.ValueOf(value))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(given)) {
		if encoded[id] == nil {
			slices.Sort(declared)
			return nil, notFound("specialization constant", strconv.Itoa(int(id)), slices.Compact(declared))
		}
	}
	return encoded, nil
}
