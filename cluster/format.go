package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hoist-gpu/hoist/devices"
)

// formatVersion is in every message. testdata/format-1.json has a sample of each kind.
const formatVersion = "1"

const (
	headerVersion  = "Hoist-Version"
	headerInput    = "Hoist-Input"
	headerObject   = "Hoist-Object"
	headerAttempts = "Hoist-Attempts"
	headerReturns  = "Hoist-Returns"
	headerFailure  = "Hoist-Failure"
	headerBatch    = "Hoist-Batch"
	headerProducer = "Hoist-Producer"
	headerExpiry   = "Hoist-Expiry"
)

// headerRoom is the part of NATS's message limit that is kept for headers, those that the server adds included.
const headerRoom = 1024

// The last token of a message's subject says what it is.
const (
	kindItem    = "item"
	kindAttempt = "attempt"
	kindResult  = "result"
	// A refusal is never stored. It tells a producer that NATS has no room for a result.
	kindRefusal = "refusal"
)

// names gives the subjects and the streams of the service that it names.
type names string

func (n names) streamName() string         { return "HOIST_SERVICE_" + string(n) }
func (n names) bucket(batch string) string { return "HOIST_" + string(n) + "_" + batch }
func (n names) prefix() string             { return "hoist." + string(n) + "." }
func (n names) subject(rest string) string { return n.prefix() + "data." + rest }
func (n names) done(rest string) string    { return n.prefix() + "done." + rest }
func (n names) record(key string) string   { return n.prefix() + "batch." + key }

// A slot is the place of one item.
type slot struct {
	batch string
	index int
}

func (s slot) tokens(kind string) string { return s.batch + "." + strconv.Itoa(s.index) + "." + kind }

// parseSubject takes apart a subject that ends in a slot's tokens.
func parseSubject(subject string) (at slot, kind string, err error) {
	tokens := strings.Split(subject, ".")
	if len(tokens) != 6 {
		return slot{}, "", fmt.Errorf("%s is not the subject of an item", subject)
	}
	index, err := strconv.Atoi(tokens[4])
	return slot{tokens[3], index}, tokens[5], err
}

// A message is what a slot holds.
type message struct {
	kind string
	// sequence is its place in the stream, once it is there.
	sequence uint64
	// input is the digest of the item's encoded input.
	input string
	// body is an encoded input or result, or the text of a failure. If object is set, that has the body.
	body   []byte
	object string
	// failure is the name of a failure's kind, and attempts counts the failures so far.
	failure  string
	attempts int
	// returns counts the times that a stopping worker has handed the item back.
	returns int
}

func (m message) header() nats.Header {
	h := nats.Header{headerVersion: {formatVersion}, headerInput: {m.input}}
	if m.object != "" {
		h.Set(headerObject, m.object)
	}
	if m.failure != "" {
		h.Set(headerFailure, m.failure)
		h.Set(headerAttempts, strconv.Itoa(m.attempts))
	}
	if m.kind == kindAttempt && m.returns > 0 {
		h.Set(headerReturns, strconv.Itoa(m.returns))
	}
	return h
}

func parseMessage(subject string, h nats.Header, body []byte) (at slot, m message, err error) {
	if err := checkVersion(subject, h); err != nil {
		return at, m, err
	}
	m = message{input: h.Get(headerInput), body: body, object: h.Get(headerObject), failure: h.Get(headerFailure)}
	at, m.kind, err = parseSubject(subject)
	if err == nil && m.failure != "" {
		m.attempts, err = strconv.Atoi(h.Get(headerAttempts))
	}
	if returns := h.Get(headerReturns); err == nil && returns != "" {
		m.returns, err = strconv.Atoi(returns)
	}
	return at, m, err
}

// A record says which batch has a name, and who produces it.
type record struct {
	batch string
	// producer is empty once the batch has ended, and its data is being removed.
	producer string
	expiry   time.Duration
	// The server gives these two.
	sequence uint64
	renewed  time.Time
}

func (r record) header() nats.Header {
	h := nats.Header{headerVersion: {formatVersion}, headerBatch: {r.batch}, headerExpiry: {r.expiry.String()}}
	if r.producer != "" {
		h.Set(headerProducer, r.producer)
	}
	return h
}

func parseRecord(subject string, h nats.Header) (record, error) {
	if err := checkVersion(subject, h); err != nil {
		return record{}, err
	}
	expiry, err := time.ParseDuration(h.Get(headerExpiry))
	return record{batch: h.Get(headerBatch), producer: h.Get(headerProducer), expiry: expiry}, err
}

// errVersion is the error for a message of another format. Such a message is left where it is.
var errVersion = fmt.Errorf("%w: this program reads only format version %s", devices.ErrUnsupported, formatVersion)

func checkVersion(subject string, h nats.Header) error {
	if version := h.Get(headerVersion); version != formatVersion {
		return fmt.Errorf("%w, and %s has version %q", errVersion, subject, version)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
