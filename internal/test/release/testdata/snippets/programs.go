package main

var (
	callerSPIRV, librarySPIRV, callerPTX, libraryPTX []byte
	files                                            [][]byte
)
