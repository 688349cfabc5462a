package cli

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in a release build.
var release string

func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "(devel)")
}
