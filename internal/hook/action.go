package hook

// ActionRefused means that fleet run did not carry out the call of an action. The record's input says why.
const ActionRefused Reason = "action"

// actionCall is the event of an [ActionRefused] record.
const actionCall Event = "ActionCall"

// LogAction appends an [ActionRefused] record to a role's log.
func LogAction(log, role string, record Record) error {
	record.Reason = ActionRefused
	err := appendLog(flags{event: actionCall, role: role, log: log}, []Record{record})
	if err != nil {
		_ = markLost(log) // The caller reports the first error.
	}
	return err
}
