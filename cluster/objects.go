package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Each batch has a bucket of its own, which is made for its first large body.
// Deleting the bucket is the only way to remove the chunks of an upload that broke off.

const (
	maxChunk = 128 << 10
	// maxStall is how long a transfer may make no progress before it starts again.
	maxStall = 5 * time.Second
	// wakeInterval is how often a download that waits looks at its context.
	wakeInterval = 250 * time.Millisecond
)

// errIncomplete marks a download that failed although NATS had just answered for the object.
var errIncomplete = errors.New("it does not arrive whole")

// transfer is persist for an upload or a download. Each try has its own turn, so that one which keeps failing
// holds up no other. Each should also open the bucket anew, which is how it learns that the batch has ended.
func (s *store) transfer(ctx context.Context, try func() error) error {
	return s.persist(ctx, func() error {
		if err := s.transfers.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.transfers.Release(1)
		return try()
	})
}

// pack moves m's body to the object store, if it is too large for a message.
func (s *store) pack(ctx context.Context, batch string, m *message) error {
	if len(m.body) <= s.maxBody {
		return nil
	}
	meta := jetstream.ObjectMeta{Name: rand.Text(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(s.maxBody, maxChunk))}}
	// Put gives each chunk a timeout of its own only if its context has no deadline.
	putting, cancel := outlive(ctx, 0)
	defer cancel()
	hadBucket := false
	err := s.transfer(ctx, func() error {
		bucket, err := s.openBucket(ctx, batch)
		if errors.Is(err, jetstream.ErrBucketNotFound) && !hadBucket {
			bucket, err = s.createBucket(ctx, batch)
		}
		if err != nil {
			return err
		}
		hadBucket = true
		_, err = bucket.Put(putting, meta, bytes.NewReader(m.body))
		return err
	})
	if err != nil {
		return fmt.Errorf("storing an object of %d bytes: %w", len(m.body), err)
	}
	m.body = nil
	m.object = meta.Name
	return nil
}

// unpack returns m's body, wherever it is. It fails with nats.ErrTimeout only if NATS does not answer.
func (s *store) unpack(ctx context.Context, batch string, m message) (body []byte, err error) {
	if m.object == "" {
		return m.body, nil
	}
	// An object that is not found is asked for again, since any replica may answer.
	var last error
	err = s.transfer(ctx, func() error {
		body, last = s.download(ctx, batch, m.object)
		return last
	})
	if errors.Is(err, nats.ErrTimeout) && isGoneOrDamaged(last) {
		err = last
	}
	if err != nil {
		return nil, fmt.Errorf("reading an object: %w", err)
	}
	return body, nil
}

func isGoneOrDamaged(err error) bool {
	return errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) || errors.Is(err, errIncomplete)
}

// download takes as long as the object needs, provided that it keeps arriving.
func (s *store) download(ctx context.Context, batch, name string) ([]byte, error) {
	bucket, err := s.openBucket(ctx, batch)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(maxStall, cancel)
	defer stalled.Stop()
	object, err := bucket.Get(restless{ctx}, name)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	info, err := object.Info()
	if err != nil {
		return nil, err
	}
	// The spare byte leaves room for the read that finds the end, and checks the digest.
	body := make([]byte, 0, info.Size+1)
	for {
		n, err := object.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case errors.Is(err, io.EOF):
			return body, nil
		case err != nil && ctx.Err() != nil:
			return nil, fmt.Errorf("%w: nothing came for %v", errIncomplete, maxStall)
		case errors.Is(err, os.ErrDeadlineExceeded):
			// That was only the deadline of restless.
		case err != nil:
			return nil, fmt.Errorf("%w: %v", errIncomplete, err)
		case n > 0:
			stalled.Reset(maxStall)
		}
	}
}

// restless is a context whose deadline is always near, and never comes. An
// object's Read looks at its context only when the deadline wakes it.
type restless struct{ context.Context }

func (restless) Deadline() (time.Time, bool) { return time.Now().Add(wakeInterval), true }

// discard frees an object early. If that fails, it goes with its bucket.
func (s *store) discard(ctx context.Context, batch, object string) {
	if object == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	if bucket, err := s.openBucket(ctx, batch); err == nil {
		_ = bucket.Delete(ctx, object)
	}
}

// openBucket makes one request, as does createBucket.
func (s *store) openBucket(ctx context.Context, batch string) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, maxStall)
	defer cancel()
	bucket, err := s.js.ObjectStore(ctx, s.bucket(batch))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, permanent{err}
	}
	return bucket, err
}

// createBucket also succeeds if the bucket exists.
func (s *store) createBucket(ctx context.Context, batch string) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, maxStall)
	defer cancel()
	return s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.bucket(batch), Replicas: s.replicas})
}

func (s *store) deleteBucket(ctx context.Context, batch string) error {
	err := s.try(ctx, func(ctx context.Context) error { return s.js.DeleteObjectStore(ctx, s.bucket(batch)) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}
