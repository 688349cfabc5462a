package policy

import "strings"

// Secret says where a secret's value is, and never holds the value. Exactly one of File, Env and Command is set.
type Secret struct {
	Name string `json:"name"`
	// File is absolute, or starts with "~/" for the home of the role's user.
	File string `json:"file,omitempty"`
	// Env names a variable in the environment of fleet run.
	Env string `json:"env,omitempty"`
	// Command is a program and its arguments. It prints the value.
	Command []string `json:"command,omitempty"`
}

// Source says where the value is, in words for a person.
func (s Secret) Source() string {
	switch {
	case s.File != "":
		return "the file " + s.File
	case s.Env != "":
		return "the variable " + s.Env
	}
	return "the command " + strings.Join(s.Command, " ")
}
