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

// ignorePanic is deferred. There is nowhere left to report a logger's failure.
func ignorePanic() { _ = recover() }

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	defer ignorePanic()
	return h.user.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	defer ignorePanic()
	return h.user.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) (derived slog.Handler) {
	derived = h // which stands if the user's method panics
	defer ignorePanic()
	return handler{h.user.WithAttrs(attrs)}
}

func (h handler) WithGroup(name string) (derived slog.Handler) {
	derived = h // which stands if the user's method panics
	defer ignorePanic()
	return handler{h.user.WithGroup(name)}
}
