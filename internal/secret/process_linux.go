package secret

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"fleet/internal/system/procstat"
)

// eraseInitialVariables overwrites variables in the environment that this process was started with.
// The kernel shows that copy in /proc, whatever has been unset since.
func eraseInitialVariables(names []string) error {
	environment, err := os.ReadFile("/proc/self/environ")
	if err != nil {
		return err
	}
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		if name, _, _ := bytes.Cut(entry, []byte("=")); slices.Contains(names, string(name)) {
			clear(entry)
		}
	}
	start, err := environmentStart()
	if err != nil {
		return err
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer memory.Close()
	_, err = memory.WriteAt(environment, start)
	return err
}

// environmentStart returns the address of the environment that this process was started with.
func environmentStart() (int64, error) {
	stat, err := procstat.Self()
	if err != nil {
		return 0, err
	}
	if stat.EnvironmentStart == 0 {
		return 0, errors.New("/proc/self/stat does not say where the environment is")
	}
	return stat.EnvironmentStart, nil
}

// CloseProcess keeps every process but root's from reading this one's memory and environment, and turns off
// core dumps. Afterwards this process cannot map the users of a child's new namespace.
func CloseProcess() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
