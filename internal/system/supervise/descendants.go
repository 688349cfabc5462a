package supervise

// Includes reports whether a process is the program, or one that the program started.
func (c *Child) Includes(pid int) bool {
	for pid > 1 {
		pid = parentOf(pid)
		if pid == c.keeper.Process.Pid {
			return true
		}
	}
	return false
}
