package runs

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, the start time alone has to do.
	return strings.TrimSpace(string(id))
})

// identify returns the boot and the start time of a process, which an exec keeps, or "" if it has ended.
func identify(pid int) string {
	// These are positions among the fields of /proc/PID/stat that follow the name.
	const (
		state     = 0
		startTime = 19
	)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields follow the program's name, which may hold any character.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	return bootID() + " " + fields[startTime]
}
