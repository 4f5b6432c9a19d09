// Package diskcache keeps native binaries in a folder that processes share.
//
// An entry is one file, named by its key and written by rename. It holds the
// magic, the key, each binary after its length as a little-endian uint64, and
// the SHA-256 of all that. Anything else is a miss. A change to the format, or
// to what a key covers, changes the magic.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	magic  = "hoist native 1\n"
	suffix = ".native"
	// abandoned is the age at which a temporary file's writer must have died.
	abandoned = time.Hour
)

// ours matches the only files that are ever removed: entries, and temporary files.
var ours = regexp.MustCompile(`^[0-9a-f]{64}\.native(\.[0-9]+\.tmp)?$`)

// Key identifies an entry.
type Key = [sha256.Size]byte

// Cache is a folder whose entries take up to Limit bytes.
type Cache struct {
	Dir   string
	Limit int64
}

func name(key Key) string { return hex.EncodeToString(key[:]) + suffix }

// Get returns an entry's binaries, none of them empty, or nil.
func (c Cache) Get(key Key) [][]byte {
	path := filepath.Join(c.Dir, name(key))
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > c.Limit {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	binaries := decode(key, data)
	if binaries != nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // a read-only cache still serves
	}
	return binaries
}

func decode(key Key, data []byte) (binaries [][]byte) {
	end := len(data) - sha256.Size
	if end < 0 || sha256.Sum256(data[:end]) != Key(data[end:]) {
		return nil
	}
	rest, ok := bytes.CutPrefix(data[:end], append([]byte(magic), key[:]...))
	for ok && len(rest) >= 8 {
		n := binary.LittleEndian.Uint64(rest)
		if rest = rest[8:]; n == 0 || n > uint64(len(rest)) {
			return nil
		}
		binaries, rest = append(binaries, rest[:n:n]), rest[n:]
	}
	if !ok || len(rest) > 0 {
		return nil
	}
	return binaries
}

// Put stores an entry unless it is over the limit, and then removes the least
// recently used ones that are.
func (c Cache) Put(key Key, binaries [][]byte) error {
	data := append([]byte(magic), key[:]...)
	for _, b := range binaries {
		data = append(binary.LittleEndian.AppendUint64(data, uint64(len(b))), b...)
	}
	sum := sha256.Sum256(data)
	if data = append(data, sum[:]...); int64(len(data)) > c.Limit {
		return nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(c.Dir, name(key)+".*.tmp")
	if err != nil {
		return err
	}
	// There is no fsync: the checksum catches what a crash leaves.
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), filepath.Join(c.Dir, name(key)))
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return c.trim(name(key), int64(len(data)))
}

// trim keeps the entry that was just written, which has total bytes, whatever
// the others' times say. It ignores a file that another process has removed, or has open.
func (c Cache) trim(written string, total int64) error {
	list, err := os.ReadDir(c.Dir)
	var entries []fs.FileInfo
	for _, e := range list {
		info, err := e.Info()
		switch {
		case err != nil || e.Name() == written || !ours.MatchString(e.Name()) || !info.Mode().IsRegular():
		case filepath.Ext(e.Name()) == suffix:
			entries = append(entries, info)
		case time.Since(info.ModTime()) > abandoned:
			_ = os.Remove(filepath.Join(c.Dir, e.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range entries {
		if total += info.Size(); total > c.Limit {
			_ = os.Remove(filepath.Join(c.Dir, info.Name()))
		}
	}
	return err
}
