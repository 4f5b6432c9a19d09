package main

// A test's names clash with imports too.
var globals, devices int
