package guard

import (
	"context"
	"log/slog"
)

// Logger returns l with a handler that loses a record rather than panic. The
// handler is the user's code, and Hoist logs on goroutines of its own, where a
// panic would end the process, and in the middle of freeing things.
func Logger(l *slog.Logger) *slog.Logger {
	if _, guarded := l.Handler().(handler); guarded {
		return l
	}
	return slog.New(handler{l.Handler()})
}

type handler struct{ user slog.Handler }

// ignorePanic is deferred. It is for a failure that there is nowhere to report.
func ignorePanic() { _ = recover() }

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	defer ignorePanic()
	return h.user.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	defer ignorePanic()
	return h.user.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.derive(func() slog.Handler { return h.user.WithAttrs(attrs) })
	return h
}

func (h handler) WithGroup(name string) slog.Handler {
	h.derive(func() slog.Handler { return h.user.WithGroup(name) })
	return h
}

// derive replaces the user's handler with the result of f, unless f panics.
func (h *handler) derive(f func() slog.Handler) {
	defer ignorePanic()
	h.user = f()
}
