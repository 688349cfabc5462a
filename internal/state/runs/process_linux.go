package runs

import (
	"os"
	"strconv"
	"strings"
	"sync"

	"fleet/internal/system/procstat"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, the start time alone has to do.
	return strings.TrimSpace(string(id))
})

// identify returns the boot and the start time of a process, which an exec keeps, or "" if it has ended.
func identify(pid int) string {
	stat, err := procstat.Of(pid)
	if err != nil || stat.IsZombie {
		return ""
	}
	return bootID() + " " + strconv.FormatInt(stat.StartTime, 10)
}
