package ffi

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

// Load opens a library for the life of the process, since drivers do not
// survive being unloaded, and fills table: a pointer to a struct of Procs,
// each tagged `c:"name"` or `c:"name,optional"`.
func Load(library string, table any) error {
	// The reason for a failure is kept with the thread, and fetched by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := open(library)
	if err != nil {
		return err
	}
	var present int
	var missing []string
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("c"), ",optional")
		proc := Proc{Name: name, Addr: lookup(handle, name)}
		value.Set(reflect.ValueOf(proc))
		if proc.Present() {
			present++
		} else if !optional {
			missing = append(missing, name)
		}
	}
	switch {
	case len(missing) == 0:
		return nil
	case present == 0 && len(missing) > 1:
		return unusable(Locate(library), fmt.Errorf("it is the wrong library, which lacks %s and every other function", missing[0]))
	}
	return &loadError{fmt.Errorf("%s is too old: it lacks %s", Locate(library), missing[0]), "update"}
}

// loadError is a failure that lies with the library, and not with this program.
type loadError struct {
	error
	// action is what to do with the software that the library belongs to.
	action string
}

func (e *loadError) Unwrap() error { return e.error }

const install = "install"

// Advise adds the remedy to an error of Load or Check. The library belongs to product.
func Advise(err error, product string) error {
	failure, ok := errors.AsType[*loadError](err)
	switch {
	case !ok:
		return err
	case runtime.GOOS != "linux":
		return fmt.Errorf("%w; %s %s", err, failure.action, product)
	case failure.action == install:
		return fmt.Errorf("%w; install %s, and in a container, pass the GPU in", err, product)
	}
	return fmt.Errorf("%w; %s %s, and keep other copies off LD_LIBRARY_PATH", err, failure.action, product)
}

// unusable is the error for a library that is there, but is damaged or wrong.
func unusable(path string, cause error) error {
	return &loadError{fmt.Errorf("%s cannot be loaded: %w", path, cause), "reinstall"}
}
