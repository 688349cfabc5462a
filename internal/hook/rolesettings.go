package hook

import (
	"encoding/json"
	"os"
	"path/filepath"

	"fleet/internal/rule"
)

// projectDirVar is how Claude Code tells a hook of the folder that its settings came from.
const projectDirVar = "CLAUDE_PROJECT_DIR"

// roleSettings is the part of the role's settings file that helps to tell why a call failed.
type roleSettings struct {
	Permissions struct {
		Deny []rule.Rule `json:"deny"`
	} `json:"permissions"`
	Sandbox struct {
		Enabled    bool `json:"enabled"`
		Filesystem struct {
			DenyRead  []string `json:"denyRead"`
			AllowRead []string `json:"allowRead"`
		} `json:"filesystem"`
		Network struct {
			UnixSockets bool `json:"allowAllUnixSockets"`
		} `json:"network"`
	} `json:"sandbox"`
}

// readRoleSettings returns the role's settings, which are empty if the file cannot be read.
func readRoleSettings() roleSettings {
	data, err := os.ReadFile(filepath.Join(os.Getenv(projectDirVar), ".claude", "settings.json"))
	if err != nil {
		return roleSettings{}
	}
	var settings roleSettings
	if json.Unmarshal(data, &settings) != nil {
		return roleSettings{}
	}
	return settings
}
