//go:build !linux

package push

import "golang.org/x/sys/unix"

// searchOnly opens a folder in order to pass through it.
const searchOnly = unix.O_RDONLY
