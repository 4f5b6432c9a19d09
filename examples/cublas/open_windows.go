package main

import "syscall"

var libraryNames = []string{"cublas64_13.dll", "cublas64_12.dll"}

func openLibrary(name string) (uintptr, error) {
	library, err := syscall.LoadLibrary(name)
	return uintptr(library), err
}
