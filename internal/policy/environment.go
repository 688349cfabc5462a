package policy

import "encoding/json"

// Variable returns the name and the value of a setting under env. It reports false for any other setting.
func (s Setting) Variable() (name, value string, ok bool) {
	if len(s.Path) != 2 || s.Path[0] != "env" {
		return "", "", false
	}
	if json.Unmarshal(s.Value, &value) != nil {
		// Claude Code takes a number or a boolean as its text.
		value = string(s.Value)
	}
	return s.Path[1], value, true
}

// SetsVariable reports whether the policy gives the variable a value under settings.env.
func (p Policy) SetsVariable(name string) bool {
	for _, setting := range p.Settings {
		if found, _, ok := setting.Variable(); ok && found == name {
			return true
		}
	}
	return false
}
