// Package features holds small programs for tests, each of which uses one
// feature of the drivers. build.sh compiles the sources here into images/.
package features

import "embed"

//go:embed images
var images embed.FS

// Images returns copies of the named files. It panics if one is missing.
func Images(names ...string) (files [][]byte) {
	for _, name := range names {
		data, err := images.ReadFile("images/" + name)
		if err != nil {
			panic(err)
		}
		files = append(files, data)
	}
	return files
}

// Portable returns the SPIR-V and the PTX of each of the named modules.
func Portable(modules ...string) (files [][]byte) {
	for _, name := range modules {
		files = append(files, Images(name+".spv", name+".ptx")...)
	}
	return files
}
