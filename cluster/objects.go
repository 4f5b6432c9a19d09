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
)

// errIncomplete marks a download that failed although NATS had just answered for the object.
var errIncomplete = errors.New("it does not arrive whole")

// transfer is persist for an upload or a download. Each try has its own turn, so that one which keeps failing
// holds up no other. Each should also open the bucket anew, which is how it learns that the batch has ended.
func (s *store) transfer(ctx context.Context, try func(progress *watch) error) error {
	var last error
	return s.persist(ctx, func() (time.Duration, error) {
		asked, transferred := time.Now(), s.transferred.Load()
		if err := s.transfers.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		defer s.transfers.Release(1)
		queued := time.Since(asked)
		othersSucceeded := s.transferred.Load() != transferred
		before := last
		last = s.tryTransfer(ctx, try)
		// A try that took longer than maxStall was making progress until then.
		tried := min(time.Since(asked)-queued, maxStall)
		switch {
		case before == nil:
			// Only a second try can tell a damaged object from an outage that began during the first.
			return 0, last
		case isMissing(before) && isMissing(last), !othersSucceeded:
			return queued + tried, last
		}
		// Other transfers went through during the wait for a turn, so that was no outage.
		return tried, last
	})
}

func (s *store) tryTransfer(ctx context.Context, try func(progress *watch) error) error {
	progress := s.watch(ctx, maxStall)
	defer progress.stop()
	err := try(progress)
	if err == nil {
		s.transferred.Add(1)
	}
	return err
}

// pack moves m's body to the object store, if it is too large for a message.
func (s *store) pack(ctx context.Context, batch string, m *message) error {
	if len(m.body) <= s.maxBody {
		return nil
	}
	meta := jetstream.ObjectMeta{Name: rand.Text(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(s.maxBody, maxChunk))}}
	hadBucket := false
	err := s.transfer(ctx, func(progress *watch) error {
		bucket, err := s.openBucket(progress, batch)
		if errors.Is(err, jetstream.ErrBucketNotFound) && !hadBucket {
			bucket, err = s.createBucket(progress, batch)
		}
		if err != nil {
			return err
		}
		hadBucket = true
		body := &pacedReader{from: bytes.NewReader(m.body), catchUp: func() error { return s.awaitChunks(progress, batch) }}
		_, err = bucket.Put(progress, meta, watchedReader{body, progress})
		return err
	})
	if err != nil {
		return fmt.Errorf("storing an object of %d bytes: %w", len(m.body), err)
	}
	m.body = nil
	m.object = meta.Name
	return nil
}

// A pacedReader calls catchUp after each maxAhead bytes. Put alone would send an object as fast as
// the link takes it, and servers that are slower than that would answer too late, or refuse the rest.
type pacedReader struct {
	from    io.Reader
	catchUp func() error
	ahead   int
}

func (r *pacedReader) Read(p []byte) (int, error) {
	if r.ahead >= maxAhead {
		if err := r.catchUp(); err != nil {
			return 0, err
		}
		r.ahead = 0
	}
	n, err := r.from.Read(p)
	r.ahead += n
	return n, err
}

// awaitChunks returns once a batch's bucket has dealt with the chunks that this connection has sent.
// It sends an empty chunk after them, which belongs to no object and replaces the last of its kind.
func (s *store) awaitChunks(ctx context.Context, batch string) error {
	mark := nats.NewMsg("$O." + s.bucket(batch) + ".C.mark")
	mark.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	_, err := s.js.PublishMsg(ctx, mark)
	return err
}

// A watchedReader renews a watch whenever it has been read from.
type watchedReader struct {
	from     io.Reader
	progress *watch
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if n > 0 {
		r.progress.renew()
	}
	return n, err
}

// unpack returns m's body, wherever it is. It fails with nats.ErrTimeout only if NATS does not answer.
func (s *store) unpack(ctx context.Context, batch string, m message) (body []byte, err error) {
	if m.object == "" {
		return m.body, nil
	}
	// An object that is not found is asked for again, since any replica may answer.
	var last error
	err = s.transfer(ctx, func(progress *watch) error {
		body, last = s.download(progress, batch, m.object)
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

func isMissing(err error) bool { return errors.Is(err, jetstream.ErrObjectNotFound) }

func isGoneOrDamaged(err error) bool {
	return isMissing(err) || errors.Is(err, jetstream.ErrBadObjectMeta) || errors.Is(err, errIncomplete)
}

// download takes as long as the object needs, provided that it keeps arriving.
func (s *store) download(progress *watch, batch, name string) ([]byte, error) {
	bucket, err := s.openBucket(progress, batch)
	if err != nil {
		return nil, err
	}
	object, err := bucket.Get(progress, name)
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
	chunks := watchedReader{object, progress}
	for {
		n, err := chunks.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case errors.Is(err, io.EOF):
			return body, nil
		case err != nil && progress.Err() != nil:
			return nil, fmt.Errorf("%w: nothing came for %v", errIncomplete, maxStall)
		case errors.Is(err, os.ErrDeadlineExceeded):
			// That was only the deadline of the watch.
		case err != nil:
			return nil, fmt.Errorf("%w: %v", errIncomplete, err)
		}
	}
}

// discard frees an object early. If that fails, it goes with its bucket.
func (s *store) discard(ctx context.Context, batch, object string) {
	if object == "" {
		return
	}
	progress := s.watch(ctx, farewell)
	defer progress.stop()
	if bucket, err := s.openBucket(progress, batch); err == nil {
		_ = bucket.Delete(progress, object)
	}
}

// openBucket makes one request, as does createBucket. Both leave the whole wait for what follows.
func (s *store) openBucket(progress *watch, batch string) (jetstream.ObjectStore, error) {
	defer progress.renew()
	bucket, err := s.js.ObjectStore(progress, s.bucket(batch))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, permanent{err}
	}
	return bucket, err
}

// createBucket also succeeds if the bucket exists.
func (s *store) createBucket(progress *watch, batch string) (jetstream.ObjectStore, error) {
	defer progress.renew()
	return s.js.CreateObjectStore(progress, jetstream.ObjectStoreConfig{Bucket: s.bucket(batch), Replicas: s.replicas})
}

func (s *store) deleteBucket(ctx context.Context, batch string) error {
	err := s.try(ctx, func(ctx context.Context) error { return s.js.DeleteObjectStore(ctx, s.bucket(batch)) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}
