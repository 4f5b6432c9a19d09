package stream

import (
	"cmp"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hostcopy"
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
		done, err := h.merge(t.Buffer, t.Slice, use(t.Upload))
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
	case r.SharesWith(driver.GoSpan(t.Slice)):
		return fmt.Errorf("%s: %w: the slice and the registered buffer overlap", t.name(), devices.ErrBadArgument)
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
	return h.uploadInPieces(dst, src)
}

// stagedPiece is a piece of an upload that is on its way into staging. The zero stagedPiece is none.
type stagedPiece struct {
	dst     pool.Ref
	staging *pool.Block
	copying *hostcopy.Copy
}

// uploadInPieces keeps one piece ahead, so that the helpers copy it while this goroutine enqueues the one before.
func (h *Handle) uploadInPieces(dst pool.Ref, src []byte) error {
	s := h.stream
	mode := s.uploadMode(len(src))
	var ahead stagedPiece
	err := inPieces(len(src), s.pieceSize(len(src)), func(offset, n int) error {
		if !s.hasStagingFor(&s.staging.up, n) {
			if err := h.sendStaged(&ahead); err != nil {
				return err
			}
		}
		staging, err := s.awaitUploadStaging(n)
		if err != nil {
			return fmt.Errorf("staging an upload: %w", err)
		}
		before := ahead
		ahead = stagedPiece{dst.Slice(offset, n), staging, s.dev.Copier.Start(staging.Ptr.Bytes(n), src[offset:][:n], mode)}
		return h.sendStaged(&before)
	})
	return cmp.Or(err, h.sendStaged(&ahead))
}

// sendStaged enqueues *p once it is in staging, and leaves none in its place.
func (h *Handle) sendStaged(p *stagedPiece) error {
	piece := *p
	*p = stagedPiece{}
	if piece.staging == nil {
		return nil
	}
	piece.copying.Finish()
	c := command{op: opUpload, src: piece.staging.Ptr, n: piece.dst.Size(), staging: piece.staging}
	if h.hostCopies(piece.dst) {
		c.op = opHostCopy
	}
	d, err := h.begin()
	if err != nil {
		h.stream.staging.releaseUpload(&c)
		return err
	}
	span, err := piece.dst.Use(&d.access)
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
	op, piece := opDownload, h.stream.pieceSize(len(dst))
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
		return h.end(&command{op: op, dst: driver.GoPtr(dst[offset:]), src: span.Ptr, n: n, mode: downloadMode(len(dst))}, err)
	})
}
