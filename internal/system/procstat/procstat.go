// Package procstat reads what Linux says about a process in /proc/PID/stat.
package procstat

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// These are the numbers that proc_pid_stat(5) gives the fields.
const (
	stateField            = 3
	parentField           = 4
	userTimeField         = 14
	systemTimeField       = 15
	startTimeField        = 22
	environmentStartField = 50
)

// tick is the unit in which the kernel reports times.
const tick = 10 * time.Millisecond

// Stat describes a process at the moment when it was read.
type Stat struct {
	// IsZombie means that the process has ended, and its parent has not waited for it yet.
	IsZombie bool
	Parent   int
	// ProcessorTime is the time spent in user mode and in the kernel, without that of the children.
	ProcessorTime time.Duration
	// StartTime is when the process started, in ticks since the boot. An exec keeps it.
	StartTime int64
	// EnvironmentStart is the address of the environment that the process was started with.
	// It is 0 if the kernel does not show it.
	EnvironmentStart int64
}

// Of describes the process with the given ID. It fails if the process is gone.
func Of(pid int) (Stat, error) { return read("/proc/" + strconv.Itoa(pid) + "/stat") }

// Self describes this process, even if /proc belongs to a namespace in which it has another ID.
func Self() (Stat, error) { return read("/proc/self/stat") }

func read(path string) (Stat, error) {
	line, err := os.ReadFile(path)
	if err != nil {
		return Stat{}, err
	}
	stat, err := parse(line)
	if err != nil {
		return Stat{}, fmt.Errorf("%s: %w", path, err)
	}
	return stat, nil
}

func parse(line []byte) (Stat, error) {
	// The state follows the program's name, which stands in brackets and may hold any character.
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= startTimeField-stateField {
		return Stat{}, errors.New("it has too few fields")
	}
	number := func(field int) int64 {
		if field-stateField >= len(fields) {
			return 0
		}
		value, _ := strconv.ParseInt(fields[field-stateField], 10, 64) // The kernel writes a number.
		return value
	}
	return Stat{
		IsZombie:         fields[0] == "Z",
		Parent:           int(number(parentField)),
		ProcessorTime:    time.Duration(number(userTimeField)+number(systemTimeField)) * tick,
		StartTime:        number(startTimeField),
		EnvironmentStart: number(environmentStartField),
	}, nil
}
