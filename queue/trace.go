package queue

import (
	"cmp"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/timeline"
)

// trace adds a resolved task to its device's part of the timeline.
func (t *task) trace(w *timeline.Writer) {
	args := map[string]any{}
	if err := t.Result().Err; err != nil {
		args["error"] = errorText(err)
	}
	end := t.submitted + t.total
	process := 0
	parts := []timeline.Part{{Name: "queued", End: end}}
	if t.device != nil {
		process = t.device.dev.Index + 1
		parts = []timeline.Part{{Name: "queued", End: t.started}, {Name: "host", End: t.started + t.host}, {Name: "device", End: end}}
	}
	w.Overlapping(process, "job", cmp.Or(t.Name, "job"), t.submitted, parts, args)
}

// errorText is err.Error for an error whose methods may panic.
func errorText(err error) (text string) {
	if panicked := guard.Call(func() { text = err.Error() }); panicked != nil {
		return "an error whose Error method panics"
	}
	return text
}
