package policy

import (
	"slices"
	"strings"
)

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

// SameSource reports whether two secrets have their value in the same place.
func (s Secret) SameSource(other Secret) bool {
	return s.File == other.File && s.Env == other.Env && slices.Equal(s.Command, other.Command)
}

// FindSecret returns the secret that has a name, or nil.
func FindSecret(secrets []Secret, name string) *Secret {
	for i := range secrets {
		if secrets[i].Name == name {
			return &secrets[i]
		}
	}
	return nil
}

// SecretNames returns the name of each of secrets.
func SecretNames(secrets []Secret) []string {
	names := make([]string, len(secrets))
	for i, secret := range secrets {
		names[i] = secret.Name
	}
	return names
}
