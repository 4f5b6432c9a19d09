package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// pullWait is how long a request for items stays open. A stopping worker waits
// it out, since items that were sent to a closed request are stuck for AckWait.
const pullWait = 500 * time.Millisecond

// fetch asks for up to n items, and calls take with each as it arrives.
//
// The client's own Fetch drops what arrives over a second after the request
// has expired, which on a slow link may be every large item, every time.
func (s *store) fetch(ctx context.Context, n int, take func(*nats.Msg)) error {
	// An answer is up to n items, or fewer and then a status.
	answers := make(chan *nats.Msg, n)
	inbox, err := s.conn.ChanSubscribe(s.conn.NewInbox(), answers)
	if err != nil {
		return err
	}
	defer func() { _ = inbox.Unsubscribe() }() // It fails only if there is nothing to undo.
	subject := "$JS.API.CONSUMER.MSG.NEXT." + s.streamName() + "." + consumerName
	request := fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, n, pullWait.Nanoseconds())
	if err := s.conn.PublishRequest(subject, inbox.Subject, request); err != nil {
		return err
	}
	arrival := s.watch(ctx, pullWait+firstWait)
	defer arrival.stop()
	for range n {
		select {
		case <-arrival.Done():
			// A request is lost when its server goes, and the next one finds another.
			return nil
		case msg := <-answers:
			if msg.Reply == "" {
				return endOfRequest(msg.Header)
			}
			arrival.renew()
			take(msg)
		}
	}
	return nil
}

// endOfRequest returns why the server has closed a request for items, unless it has only expired.
func endOfRequest(h nats.Header) error {
	switch status := h.Get("Status"); status {
	case "408":
		return nil
	case "503":
		return nats.ErrNoResponders
	default:
		return fmt.Errorf("NATS answered %s %s", status, h.Get("Description"))
	}
}
