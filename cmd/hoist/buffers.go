package main

import (
	"os"

	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// checkBuffer refuses an argument that is known to be too large, so that the others are not read first.
func checkBuffer(arg *argument, limit int64) error {
	switch {
	case arg.input != "":
		info, err := os.Stat(arg.input)
		if err != nil {
			return err
		}
		if err := checkSize(arg.input, info, limit); err != nil {
			return err
		}
		return needMemory(arg.input, info.Size())
	case arg.output == nil:
		return nil
	case int64(arg.size) > limit:
		return overLimit("the output", limit)
	}
	return needMemory("the output", int64(arg.size))
}

// upload makes an argument's buffer, which closes with the engine. It also makes
// room for the output, so that no kernel runs whose results could not be fetched.
func upload(s *queue.Stream, arg *argument) (buffer memory.Buffer[byte], err error) {
	data, err := hostCopy(arg, s.Device().Info().MaxAlloc)
	if err != nil {
		return buffer, err
	}
	if arg.output != nil {
		arg.output.data = data // The upload has finished with it before the download starts.
	}
	if err := needAddresses("the buffer", int64(len(data))); err != nil {
		return buffer, err
	}
	if buffer, err = memory.Alloc[byte](s.Device(), len(data)); err != nil {
		return buffer, err
	}
	if arg.input == "" {
		return buffer, queue.Fill(s, buffer, 0)
	}
	return buffer, queue.Upload(s, buffer, data)
}

// hostCopy returns what a buffer holds before the launch.
func hostCopy(arg *argument, limit int64) ([]byte, error) {
	if arg.input != "" {
		return readFile(arg.input, limit)
	}
	// The buffers before this one have taken memory since it was checked.
	if err := needMemory("the output", int64(arg.size)); err != nil {
		return nil, err
	}
	return make([]byte, arg.size), nil
}
