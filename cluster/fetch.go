package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// pullWait is how long a request for items stays open. A stopping worker waits
// it out, since items that were sent to a closed request are stuck for AckWait.
const pullWait = 500 * time.Millisecond

// errNoRoom means that the next item is larger than what a request has left of its bytes.
var errNoRoom = errors.New("the next item does not fit")

// fetch asks for up to n items, and calls take with each as it arrives. They
// have at most maxAhead bytes in all, unless there is only one.
func (s *store) fetch(ctx context.Context, n int, take func(*nats.Msg)) error {
	taken, err := s.requestItems(ctx, n, maxAhead, take)
	if !errors.Is(err, errNoRoom) {
		return err
	}
	if taken > 0 {
		return nil
	}
	_, err = s.requestItems(ctx, 1, 0, take)
	return err
}

// requestItems makes one request, with no limit on its bytes if that is zero.
//
// The client's own Fetch drops what arrives over a second after the request
// has expired, which on a slow link may be every large item, every time.
func (s *store) requestItems(ctx context.Context, n, bytes int, take func(*nats.Msg)) (taken int, err error) {
	// A status may follow the items.
	answers := make(chan *nats.Msg, n+1)
	inbox, err := s.conn.ChanSubscribe(s.conn.NewInbox(), answers)
	if err != nil {
		return 0, err
	}
	defer func() { _ = inbox.Unsubscribe() }() // It fails only if there is nothing to undo.
	subject := "$JS.API.CONSUMER.MSG.NEXT." + s.streamName() + "." + consumerName
	request := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"expires":%d}`, n, bytes, pullWait.Nanoseconds())
	if err := s.conn.PublishRequest(subject, inbox.Subject, request); err != nil {
		return 0, err
	}
	arrival := s.watch(ctx, pullWait+firstWait)
	defer arrival.stop()
	var end error
	for due := n; taken < due; {
		select {
		case <-arrival.Done():
			// A request is lost when its server goes, and the next one finds another.
			return taken, nil
		case msg := <-answers:
			arrival.renew()
			if msg.Reply != "" {
				taken++
				take(msg)
				continue
			}
			// Items wait until their delivery is replicated, so the status may overtake them. It says how many were not sent.
			end = endOfRequest(msg.Header)
			unsent, err := strconv.Atoi(msg.Header.Get("Nats-Pending-Messages"))
			if err != nil {
				return taken, end
			}
			due = n - unsent
		}
	}
	return taken, end
}

// endOfRequest returns why the server has closed a request for items, unless it has only expired or been met.
func endOfRequest(h nats.Header) error {
	switch status, description := h.Get("Status"), h.Get("Description"); {
	case status == "408", description == "Batch Completed":
		return nil
	case status == "503":
		return nats.ErrNoResponders
	case description == "Message Size Exceeds MaxBytes":
		return errNoRoom
	default:
		return fmt.Errorf("NATS answered %s %s", status, description)
	}
}
