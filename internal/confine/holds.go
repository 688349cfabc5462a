package confine

import (
	"cmp"

	"fleet/internal/system/realpath"
)

// Holds is [realpath.Within], except that an empty dir stands for the whole file system.
func Holds(dir, path string) bool { return realpath.Within(cmp.Or(dir, "/"), path) }
