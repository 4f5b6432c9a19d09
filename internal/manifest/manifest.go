// Package manifest is what hoist gen tells the engine about compiled Go kernels.
// It is stored in users' generated files, so every version stays readable.
//
// A compiled kernel's parameters are, in order:
//   - for each part of the Go function's after the group, a pointer if it is a
//     slice, and otherwise its bytes as [Words];
//   - the 64-bit length of each slice;
//   - in SPIR-V alone, a pointer to local memory for each variable that is Passed;
//   - if it Prints, pointers to a log and to its cursor;
//   - if it has Checks or Prints, a pointer to the record of a check that fails.
//
// A parameter is one part, unless it is a struct that holds slices. Then it has
// the parts of its fields, but for those that are blank or have no size.
//
// Package report has the layout of the last three. In version 1 no kernel prints,
// no struct holds slices, and there is no Image, Types, Passed, Fused or Globals.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
)

// Version is the one that is written.
const Version = 2

// MaxParamBytes bounds a kernel's parameters. It is what OpenCL promises of every device.
const MaxParamBytes = 1024

// PassedAlign is the alignment of each variable that is Passed.
const PassedAlign = 16

// Manifest describes the kernels of one package. That of foreign images has only an Image.
type Manifest struct {
	Version int `json:"version"`
	// Image is the [Digest] of the packed file that the bindings embed.
	Image   string            `json:"image,omitempty"`
	Kernels map[string]Kernel `json:"kernels,omitempty"`
	// Globals has each one's type, as layout.Spell writes it.
	Globals map[string]string `json:"globals,omitempty"`
}

// Kernel describes how a Go function was compiled.
type Kernel struct {
	// Sizes has the bytes of each part that is a value, or of each slice's element.
	Sizes []int `json:"sizes"`
	// Types has that of each parameter after the group, as layout.Spell writes it.
	Types []string `json:"types,omitempty"`
	// Group is the only size that it runs with, or zeros.
	Group [3]int `json:"group,omitzero"`
	// Checks has, by a code that is not zero, a line with the reason for a
	// failure, and then a line for each call that led there, innermost first.
	Checks map[uint32]string `json:"checks,omitempty"`
	// Prints reports that it calls print or println.
	Prints bool `json:"prints,omitempty"`
	// Passed has the sizes of the group's variables that a launch provides, because
	// the image cannot declare so much. In PTX they lie in this order at the start
	// of the dynamic shared memory.
	Passed []int `json:"passed,omitempty"`
	// GroupMemory is the size of all the group's variables, if any is Passed.
	GroupMemory int `json:"groupMemory,omitempty"`
	// Fused reports that the Image has a fused entry of it, as package fusing describes.
	Fused bool `json:"fused,omitempty"`
}

// Words returns the number and size of the parameters that hold a value.
func Words(size int) (count, each int) {
	if size <= 4 {
		return 1, 4
	}
	return (size + 7) / 8, 8
}

// Digest returns a file's SHA-256, in hexadecimal.
func Digest(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:])
}

// Encode returns the text that Parse reads.
func (m *Manifest) Encode() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(m) // It has no type that can fail.
	return strings.TrimSpace(text.String())
}

// Parse reads a manifest of any version so far.
func Parse(text string) (*Manifest, error) {
	var head struct{ Version int }
	if err := json.Unmarshal([]byte(text), &head); err != nil {
		return nil, err
	}
	if head.Version < 1 || head.Version > Version {
		return nil, fmt.Errorf("it has version %d, and this release reads 1 to %d: update Hoist, or run hoist gen again", head.Version, Version)
	}
	m := new(Manifest)
	return m, json.Unmarshal([]byte(text), m)
}
