// Package timeline writes spans in the Chrome trace format, which Perfetto opens.
package timeline

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Writer writes one file as it goes. It is safe for concurrent use.
type Writer struct {
	path string

	mu     sync.Mutex // guards what follows
	file   *os.File   // nil once closed
	out    *bufio.Writer
	events int
	ids    int
}

// writing holds the paths that this process is writing.
var writing sync.Map

// Create starts a file. If another Writer has that path, it numbers this one's: "t.2.json".
func Create(path string) (*Writer, error) {
	w, ext := &Writer{path: path}, filepath.Ext(path)
	for n := 2; ; n++ {
		if _, taken := writing.LoadOrStore(w.path, nil); !taken {
			break
		}
		w.path = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), n, ext)
	}
	var err error
	if w.file, err = os.Create(w.path); err != nil {
		writing.Delete(w.path)
		return nil, err
	}
	w.out = bufio.NewWriterSize(w.file, 1<<16)
	_ = w.out.WriteByte('[') // Close reports the first failure
	return w, nil
}

// Track is a row of the timeline: a Process is a device, and a Thread a stream.
type Track struct {
	Process int `json:"pid"`
	Thread  int `json:"tid"`
}

type event struct {
	Name     string `json:"name"`
	Category string `json:"cat,omitempty"`
	Phase    string `json:"ph"`
	Track
	Start  float64        `json:"ts"`
	Length *float64       `json:"dur,omitempty"`
	ID     int            `json:"id,omitempty"`
	Args   map[string]any `json:"args,omitempty"`
}

func microseconds(d time.Duration) float64 { return float64(d) / 1e3 }

func (w *Writer) write(events ...event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range events {
		data, err := json.Marshal(e)
		if w.file == nil || err != nil {
			return // it is closed, since these values always encode
		}
		if w.events++; w.events > 1 {
			_ = w.out.WriteByte(',')
		}
		_ = w.out.WriteByte('\n')
		_, _ = w.out.Write(data)
	}
}

func (w *Writer) nextID() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ids++
	return w.ids
}

// NameProcess titles a group of tracks.
func (w *Writer) NameProcess(process int, name string) {
	w.write(event{Name: "process_name", Phase: "M", Track: Track{Process: process}, Args: map[string]any{"name": name}})
}

// NewTrack returns a track of a process, titled with a kind and a number.
func (w *Writer) NewTrack(process int, kind string) Track {
	t := Track{process, 1000 + w.nextID()} // a thread that is numbered like its process counts as the main one
	w.write(event{Name: "thread_name", Phase: "M", Track: t, Args: map[string]any{"name": fmt.Sprint(kind, " ", t.Thread-1000)}})
	return t
}

// Span adds something that overlaps nothing else on its track.
func (w *Writer) Span(t Track, category, name string, start, end time.Duration, args map[string]any) {
	w.write(event{Name: name, Category: category, Phase: "X", Track: t, Start: microseconds(start), Length: new(microseconds(max(0, end-start))), Args: args})
}

// Part is a stretch of an overlapping span, up to End.
type Part struct {
	Name string
	End  time.Duration
}

// Overlapping adds a span of a process that may overlap others, made of parts.
func (w *Writer) Overlapping(process int, category, name string, start time.Duration, parts []Part, args map[string]any) {
	id := w.nextID()
	edge := func(phase, name string, at time.Duration) event {
		return event{Name: name, Category: category, Phase: phase, Track: Track{Process: process}, Start: microseconds(at), ID: id}
	}
	events := []event{edge("b", name, start)}
	events[0].Args = args
	for _, p := range parts {
		events, start = append(events, edge("b", p.Name, start), edge("e", p.Name, p.End)), p.End
	}
	w.write(append(events, edge("e", name, start))...)
}

// Close completes the file.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer writing.Delete(w.path)
	_, _ = w.out.WriteString("\n]\n")
	err := errors.Join(w.out.Flush(), w.file.Close())
	if w.file = nil; err != nil {
		return fmt.Errorf("writing the timeline: %w", err)
	}
	return nil
}
