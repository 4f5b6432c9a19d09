package stream

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Transfer is a copy between a buffer and a Go slice.
type Transfer struct {
	Buffer pool.Ref
	Slice  []byte
	// Upload says that the buffer is the destination.
	Upload bool
	// These count elements, and must be equal.
	BufferLen, SliceLen int
}

func (t *Transfer) name() string {
	if t.Upload {
		return "upload"
	}
	return "download"
}

// Transfer enqueues t. An upload has read its slice when this returns.
func (h *Handle) Transfer(t *Transfer) error {
	if h.Err() == nil && t.SliceLen == t.BufferLen && h.merges(t.Buffer) {
		done, err := h.merge(t.Buffer, t.Slice, t.Upload)
		if done {
			return err
		}
	}
	r, err := h.hold(t.Buffer, use(t.Upload))
	if err != nil {
		return fmt.Errorf("%s: %w", t.name(), err)
	}
	defer r.Drop()
	switch {
	case t.SliceLen != t.BufferLen:
		return fmt.Errorf("%s: %w: the slice has %d elements, and the buffer %d: take a View of the buffer",
			t.name(), devices.ErrBadArgument, t.SliceLen, t.BufferLen)
	case h.recorder != nil:
		return errRecording
	case len(t.Slice) == 0:
		return nil
	case t.Upload:
		return h.upload(r, t.Slice)
	}
	return h.download(t.Slice, r)
}

// inPieces calls f on the parts of n bytes, each of at most size.
func inPieces(n, size int, f func(offset, n int) error) error {
	for offset := 0; offset < n; offset += size {
		if err := f(offset, min(size, n-offset)); err != nil {
			return err
		}
	}
	return nil
}

// upload takes a held buffer that is not empty.
func (h *Handle) upload(dst pool.Ref, src []byte) error {
	dev := h.scope.dev
	// Staging must outlive the copy into it, whatever happens to the stream.
	if err := dev.Enter(); err != nil {
		return err
	}
	defer dev.Leave()
	// The timeline shows only commands.
	if dev.Traits.GoMemory && dev.Engine.Timeline == nil {
		done, err := h.uploadIfIdle(dst, src)
		if done {
			return err
		}
	}
	return inPieces(len(src), dev.Config.StagingChunk, func(offset, n int) error {
		return h.uploadPiece(dst.Slice(offset, n), src[offset:][:n])
	})
}

func (h *Handle) uploadPiece(dst pool.Ref, src []byte) error {
	s := h.stream
	staging, err := s.awaitUploadStaging(len(src))
	if err != nil {
		return fmt.Errorf("staging an upload: %w", err)
	}
	s.dev.CopyBytes(staging.Ptr.Bytes(len(src)), src)
	c := command{op: opUpload, src: staging.Ptr, n: len(src), staging: staging}
	if h.hostCopies(dst) {
		c.op = opHostCopy
	}
	d, err := h.begin()
	if err != nil {
		s.staging.releaseUpload(&c)
		return err
	}
	span, err := dst.Use(&d.access)
	c.dst = span.Ptr
	return h.end(&c, err)
}

// uploadIfIdle spares the CPU the copy through staging, by running the upload as
// a host command on the spot. It reports false if that would have had to wait.
func (h *Handle) uploadIfIdle(dst pool.Ref, src []byte) (done bool, err error) {
	s := h.stream
	s.Poll()
	if !s.Tail().Done() {
		return false, nil
	}
	d, err := h.begin()
	if err != nil {
		return true, err
	}
	span, err := dst.Use(&d.access)
	c := command{op: opHostCopy}
	h.identifyLocked(&c)
	ready := err == nil && s.blockerLocked(&c).Done()
	if ready {
		s.dev.CopyBytes(span.Bytes(len(src)), src)
	}
	err = h.end(&command{op: opNothing}, err)
	return ready || err != nil, err
}

// download takes a held buffer that is not empty.
func (h *Handle) download(dst []byte, src pool.Ref) error {
	op, piece := opDownload, h.scope.dev.Config.StagingChunk
	switch {
	case h.scope.dev.Traits.GoMemory:
		op = opCopy
		piece = len(dst)
	case h.hostCopies(src):
		op = opHostCopy
		piece = len(dst)
	}
	return inPieces(len(dst), piece, func(offset, n int) error {
		d, err := h.begin()
		if err != nil {
			return err
		}
		span, err := src.Slice(offset, n).Use(&d.access)
		return h.end(&command{op: op, dst: driver.GoPtr(dst[offset:]), src: span.Ptr, n: n}, err)
	})
}
