//go:build unix

package main

import "github.com/ebitengine/purego"

var libraryNames = []string{"libcublas.so.13", "libcublas.so.12"}

func openLibrary(name string) (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW) }
