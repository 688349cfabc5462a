package push

import "golang.org/x/sys/unix"

// searchOnly opens a folder that the user may pass through and need not be able to list.
const searchOnly = unix.O_PATH
