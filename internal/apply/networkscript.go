package apply

import "fleet/internal/diag"

// prepareNetworkScript writes the script that confined roles which list a host run before each command. Without it
// they only reach less, so a failure is a warning.
func (run Run) prepareNetworkScript() {
	for _, r := range run.Plan.Roles {
		if r.After == nil || r.After.Site == nil || r.After.Site.NetworkEnv(r.After.Policy) == nil {
			continue
		}
		if err := run.Store.WriteNetworkScript(r.After.Site.NetworkScript); err != nil {
			run.Plan.Warnings.Add(diag.Pos{}, "confined commands will not reach ports on loopback: %w", err).
				Hintf("mend the cause, and sync again")
		}
		return // All roles share the one file.
	}
}
