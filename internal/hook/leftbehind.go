package hook

// LeftBehind means that git moved to another commit, and the sandbox kept it from bringing a read-only file along.
const LeftBehind Reason = "left_behind"

// CheckoutTool is the tool of a [LeftBehind] record, whose input is the file's path.
const CheckoutTool = "SandboxGitCheckout"

// runEnd is the event of a record that fleet run writes itself.
const runEnd Event = "RunEnd"

// LogForRun appends to a role's log what fleet run found at the end of the run with the given ID, which started in dir.
func LogForRun(log, role, run, dir string, records []Record) error {
	if len(records) == 0 {
		return nil
	}
	for i := range records {
		records[i].Run = run
		records[i].Cwd = dir
	}
	return appendLog(flags{event: runEnd, role: role, log: log}, records)
}
