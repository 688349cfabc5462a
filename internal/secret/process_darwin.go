package secret

import "golang.org/x/sys/unix"

// eraseInitialVariables does nothing, since macOS has no /proc.
func eraseInitialVariables([]string) error { return nil }

// CloseProcess turns off core dumps. On macOS an ordinary process cannot read another's memory.
func CloseProcess() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
