package fleet

import "fleet/internal/diag"

// saveSettings puts settings that are too long for a command line in a file, and returns its path.
func (r *Run) saveSettings(text string) (string, error) {
	path, err := r.fleet.State().WriteSettingsOfRun(r.Role.Name, text)
	if err != nil {
		return "", diag.Errorf("cannot write the run's settings, so %s was not started: %w", r.Role.Name, err).
			Hintf(logFolderHint)
	}
	return path, nil
}
