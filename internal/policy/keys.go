package policy

import "slices"

// LockKey is a key that has the same value in every role.
type LockKey struct {
	Path []string
	// JSON is the value as it is written.
	JSON string
}

// LockKeys keep prompts from being sent. With the hook they are the lock.
var LockKeys = []LockKey{
	{Path: ModePath, JSON: `"dontAsk"`},
	{Path: []string{"permissions", "disableAutoMode"}, JSON: `"disable"`},
	{Path: []string{"permissions", "disableBypassPermissionsMode"}, JSON: `"disable"`},
	{Path: []string{"disableAllHooks"}, JSON: `false`},
}

// Where the mode and the lists stand in a settings file.
var (
	ModePath        = []string{"permissions", "defaultMode"}
	AllowPath       = []string{"permissions", "allow"}
	DenyPath        = []string{"permissions", "deny"}
	AskPath         = []string{"permissions", "ask"}
	DirectoriesPath = []string{"permissions", "additionalDirectories"}
)

// IsLockKey reports whether path is one of LockKeys.
func IsLockKey(path []string) bool {
	return slices.ContainsFunc(LockKeys, func(k LockKey) bool { return slices.Equal(k.Path, path) })
}

// Type is the type of a JSON value, in the words that messages use.
type Type string

// The types that a settings key can have.
const (
	Object   Type = "an object"
	List     Type = "a list"
	TextList Type = "a list of strings"
	Text     Type = "a string"
	Number   Type = "a number"
	Bool     Type = "true or false"
	Null     Type = "null"
)

// Accepts reports whether a value of type got will do where t is required.
func (t Type) Accepts(got Type) bool { return t == got || (t == List && got == TextList) }
