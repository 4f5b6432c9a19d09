package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"os"
	"strconv"
	"strings"
)

// fromEnvironment fills the options that are zero, and Logger in any case.
func (o *Options) fromEnvironment() {
	given := o.Logger != nil
	o.Logger = cmp.Or(o.Logger, slog.Default())
	read := func(wanted bool, variable string, parse func(text string) error) {
		text := strings.TrimSpace(os.Getenv(variable))
		if !wanted || text == "" {
			return
		}
		if err := parse(strings.ToLower(text)); err != nil {
			warnOfVariable(o.Logger, variable, text, err)
		}
	}
	read(!given, "HOIST_LOG", func(text string) error {
		var level slog.Level
		if level.UnmarshalText([]byte(text)) != nil {
			return errors.New("want debug, info, warn or error")
		}
		o.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
		return nil
	})
	read(o.Mode == "", "HOIST_MODE", func(text string) error {
		if Mode(text) != Async && Mode(text) != Sync {
			return errors.New("want async or sync")
		}
		o.Mode = Mode(text)
		return nil
	})
	read(!o.UnsafeSharedMigration, "HOIST_UNSAFE_SHARED_MIGRATION", func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("want 1, 0, true or false")
		}
		o.UnsafeSharedMigration = on
		return nil
	})
	for _, s := range o.sizes() {
		read(*s.value == 0, s.variable, func(text string) error {
			n, err := parseSize(text)
			if err = cmp.Or(err, s.check(n)); err == nil {
				*s.value = n
			}
			return err
		})
	}
	count := func(into *int) func(string) error {
		return func(text string) error {
			n, err := strconv.ParseInt(text, 10, 32)
			if err != nil || n < 1 {
				return errors.New("want a positive integer")
			}
			*into = int(n)
			return nil
		}
	}
	read(o.ThreadLimit == 0, "OMP_TEAMS_THREAD_LIMIT", count(&o.ThreadLimit))
	read(o.TeamLimit == 0, "OMP_NUM_TEAMS", count(&o.TeamLimit))
	o.Devices = cmp.Or(strings.TrimSpace(o.Devices), os.Getenv("HOIST_DEVICE"))
	o.BuildOptions = cmp.Or(o.BuildOptions, os.Getenv("HOIST_BUILD_OPTIONS"))
	o.Timeline = cmp.Or(o.Timeline, os.Getenv("HOIST_TIMELINE"))
	o.CacheDir = cmp.Or(o.CacheDir, os.Getenv("HOIST_CACHE_DIR"))
}

func warnOfVariable(log *slog.Logger, variable, value string, err error) {
	log.Warn("hoist: ignoring an invalid environment variable", "variable", variable, "value", value, "error", err)
}

var sizeShifts = map[string]uint{
	"": 0, "b": 0, "k": 10, "kb": 10, "kib": 10, "m": 20, "mb": 20, "mib": 20, "g": 30, "gb": 30, "gib": 30, "t": 40, "tb": 40, "tib": 40,
}

// parseSize reads lower-case text such as "512", "64mib" or "off". Every unit
// is a power of two, and zero is Off.
func parseSize(text string) (int64, error) {
	if text == "off" {
		return Off, nil
	}
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	shift, known := sizeShifts[strings.TrimSpace(unit)]
	if err != nil || !known || n > math.MaxInt64>>shift {
		return 0, errors.New("want a size such as 4096, 64KiB or 2GiB, or off")
	}
	return cmp.Or(n<<shift, Off), nil
}
