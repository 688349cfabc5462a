package claude

import (
	"encoding/json"

	"fleet/internal/diag"
)

// State is the part of a user's .claude.json that bears on a role.
type State struct {
	// Onboarded is set once the dialogs of a first start have been answered.
	Onboarded bool `json:"hasCompletedOnboarding"`
	// Env holds variables that apply to every start. [Reader.Layers] reads them.
	Env json.RawMessage `json:"env,omitempty"`
	// Projects is keyed by [Project].
	Projects map[string]ProjectState `json:"projects"`
}

// ProjectState is what a user has decided about one project.
type ProjectState struct {
	Trusted bool `json:"hasTrustDialogAccepted"`
	// AskedAboutImports is set once the user has answered the dialog about what CLAUDE.md imports.
	AskedAboutImports bool `json:"hasClaudeMdExternalIncludesWarningShown,omitempty"`
	// The servers of .mcp.json that the user has approved, and turned down.
	EnabledServers  []string `json:"enabledMcpjsonServers,omitempty"`
	DisabledServers []string `json:"disabledMcpjsonServers,omitempty"`
}

// ReadState reads the user's state. A user who has none trusts nothing.
func (u User) ReadState() (State, error) {
	var state State
	if err := ReadJSON(u.StatePath(), &state); err != nil {
		return State{}, diag.Errorf("cannot tell which folders are trusted: %w", err).
			Hintf("run fleet as the role's user; if the file is damaged, start claude once to repair it")
	}
	return state, nil
}

// Trusts reports whether a launch in dir gets the allow rules and directories of
// the folder's settings file. Trust in a folder above dir's project does not count.
func (s State) Trusts(dir string) bool { return s.Projects[Project(dir)].Trusted }
