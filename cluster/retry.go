package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// These are the codes of the server's errors that its client has no name for.
const (
	codeAccountFull   jetstream.ErrorCode = 10002
	codeNoPeers       jetstream.ErrorCode = 10005
	codeServerFull    jetstream.ErrorCode = 10023
	codeStreamLimit   jetstream.ErrorCode = 10027
	codeNoStorage     jetstream.ErrorCode = 10047
	codeInvalidConfig jetstream.ErrorCode = 10052
	codeNotClustered  jetstream.ErrorCode = 10074
	codeStoreFailed   jetstream.ErrorCode = 10077
)

const (
	// firstWait is how long the first try of a request waits for its answer. Each later try waits twice as long.
	firstWait = time.Second
	// farewell bounds the last requests of a call that is giving up.
	farewell = 2 * time.Second
)

var (
	errRaced    = errors.New("another process made the same change")
	errNoAnswer = errors.New("no answer came")
)

// permanent marks an error that trying again would not mend.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// try makes a request until it succeeds, fails for good, or has failed for the
// service's timeout. A try that gets no answer may yet have had its effect.
func (s *store) try(ctx context.Context, request func(context.Context) error) error {
	wait := min(firstWait, s.timeout)
	return s.persist(ctx, func() (time.Duration, error) {
		start := time.Now()
		answer := s.watch(ctx, wait)
		defer answer.stop()
		err := request(answer)
		if answer.Err() != nil {
			wait = min(2*wait, max(wait, s.timeout/4))
		}
		return time.Since(start), err
	})
}

// persist is try for an operation that bounds its own waits, and says how much of its time counts towards the timeout.
func (s *store) persist(ctx context.Context, operation func() (time.Duration, error)) error {
	var failingFor time.Duration
	for pause := 5 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 500*time.Millisecond) {
		spent, err := operation()
		if err == nil || isPermanent(err) {
			return err
		}
		if fault := s.connectionFault(); fault != nil {
			return fault
		}
		failingFor += spent
		if ctx.Err() == nil && failingFor >= s.timeout {
			if errors.Is(err, context.Canceled) {
				err = errNoAnswer
			}
			// The cause is only quoted, so that it cannot be taken for the end of the caller's context.
			return fmt.Errorf("%w: NATS was unavailable for %v: %v", nats.ErrTimeout, s.timeout, err)
		}
		sleep(ctx, pause)
		failingFor += pause
	}
	return ctx.Err()
}

func isPermanent(err error) bool {
	if _, ok := errors.AsType[permanent](err); ok {
		return true
	}
	if isFull(err) || hasCode(err, codeInvalidConfig, codeNotClustered) || errors.Is(err, nats.ErrMaxPayload) {
		return true
	}
	// Peers may yet join, and the second code says only that another write is under way.
	if hasCode(err, codeNoPeers, jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
		return false
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.Code == 400 || api.Code == 404)
}

// isFull reports whether a limit of the stream, the account or the server refused a write.
func isFull(err error) bool {
	if hasCode(err, codeStoreFailed) {
		return strings.Contains(err.Error(), "maximum")
	}
	return hasCode(err, codeAccountFull, codeServerFull, codeStreamLimit, codeNoStorage)
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

// connectionFault says why no request can succeed, if that is so.
//
// A server does not answer what permissions forbid, and tells only the connection.
// The user shares that, so a refusal counts only if its subject is one of ours.
func (s *store) connectionFault() error {
	last := s.conn.LastError()
	if s.conn.IsClosed() {
		return errors.Join(nats.ErrConnectionClosed, last)
	}
	if !errors.Is(last, nats.ErrPermissionViolation) {
		return nil
	}
	inbox := s.conn.Opts.InboxPrefix + "."
	if inbox == "." {
		inbox = nats.InboxPrefix
	}
	for _, ours := range []string{`"` + s.prefix(), s.streamName(), s.bucket(""), `"$JS.API.INFO"`, `Subscription to "` + inbox} {
		if strings.Contains(last.Error(), ours) {
			return last
		}
	}
	return nil
}

// sleep waits for d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// outlive returns a context with ctx's values, which ends a while after ctx does.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		sleep(later, by)
		cancel()
	})
	return later, func() {
		stop()
		cancel()
	}
}
