package fleet

import (
	"encoding/json"
	"os"

	"fleet/internal/confine"
	"fleet/internal/hook"
)

// callersEnvironment returns fleet's own variables, and those that Claude Code adds from the user's state file.
func (r *Run) callersEnvironment() confine.Environment {
	env := confine.ParseEnvironment(os.Environ())
	var fromState map[string]json.RawMessage
	_ = json.Unmarshal(r.userState.Env, &fromState) // Claude Code takes no variables from anything but an object.
	for name, raw := range fromState {
		var value string
		_ = json.Unmarshal(raw, &value) // A number or a boolean names no file.
		env[name] = value
	}
	return env
}

// inherited returns the variables that Claude Code gets from fleet's own. The sandbox cannot hide one with an unusual
// name, such as an exported shell function, so a confined role is started without those.
func (r *Run) inherited() []string {
	if r.Policy.Confine == nil {
		return os.Environ()
	}
	var entries []string
	for name, value := range confine.ParseEnvironment(os.Environ()) {
		if confine.IsVariableName(name) {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}

// environment returns all the variables that Claude Code is started with.
func (r *Run) environment() []string {
	return append(r.Environment(r.inherited()), hook.RunVar+"="+r.id)
}
