package queue

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// maxJoined bounds the bytes of rows that go as one upload. A longer row goes by itself.
const maxJoined = 1 << 20

var joinBuffers = sync.Pool{New: func() any { return new([]byte) }}

// UploadRows is like [Upload], but copies several slices end to end, so that the
// caller need not join them first. The rows may differ in length. Only their total
// is checked, which must be the length of dst.
func UploadRows[T any](s *Stream, dst memory.Buffer[T], rows [][]T) error {
	total := 0
	for _, row := range rows {
		total += len(row)
	}
	if total != dst.Len() {
		return fmt.Errorf("upload: %w: the rows have %d elements in all, and the buffer %d", devices.ErrBadArgument, total, dst.Len())
	}
	if total == 0 {
		return Upload(s, dst, nil)
	}
	joined := joinBuffers.Get().(*[]byte)
	defer joinBuffers.Put(joined)
	for offset := 0; len(rows) > 0; {
		var piece []byte
		piece, rows = join(joined, rows)
		err := s.handle().Transfer(&stream.Transfer{Buffer: refOf(dst).Slice(offset, len(piece)), Slice: piece, Upload: true})
		if err != nil {
			return err
		}
		offset += len(piece)
	}
	return nil
}

// join returns the bytes of some of the first rows, in *into if there are several, and the rows that are left.
func join[T any](into *[]byte, rows [][]T) (piece []byte, left [][]T) {
	if first := layout.Bytes(rows[0]); len(rows) == 1 || len(first) >= maxJoined {
		return first, rows[1:]
	}
	piece = (*into)[:0]
	for len(rows) > 0 && len(piece)+len(layout.Bytes(rows[0])) <= maxJoined {
		piece = append(piece, layout.Bytes(rows[0])...)
		rows = rows[1:]
	}
	*into = piece
	return piece, rows
}

// DownloadRows enqueues a download of src, and returns [Results] that give request
// i the ith of n rows of equal length. The rows share one array, and do not
// overlap.
func DownloadRows[T any](s *Stream, src memory.Buffer[T], n int) (Results[[]T], error) {
	if n <= 0 || src.Len()%n != 0 {
		return nil, fmt.Errorf("%w: %d elements cannot be cut into %d rows of equal length", devices.ErrBadArgument, src.Len(), n)
	}
	all := make([]T, src.Len())
	if err := Download(s, all, src); err != nil {
		return nil, err
	}
	length := len(all) / n
	return func(i int) ([]T, error) {
		if i < 0 || i >= n {
			return nil, fmt.Errorf("%w: there is no row %d among the %d that were downloaded", devices.ErrBadArgument, i, n)
		}
		return slices.Clip(all[i*length : (i+1)*length]), nil
	}, nil
}
