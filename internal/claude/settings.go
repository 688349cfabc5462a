package claude

import (
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxSettingsSize is the size of the largest settings file, agent or skill that fleet reads.
const MaxSettingsSize = 4 << 20

// Settings is one settings document. A value of the wrong type reads as absent;
// [Settings.Dropped] says whether it makes a build ignore the document.
type Settings struct {
	*jsonedit.Doc
}

// ParseSettings reads a document, and places its errors in the file called name.
// Blank data is a document with nothing in it.
func ParseSettings(name string, data []byte) (Settings, error) {
	doc, err := jsonedit.Parse(name, data)
	return Settings{doc}, err
}

// Get returns the value at path, which need not exist.
func (s Settings) Get(path ...string) jsonedit.Node { return s.Root().Get(path...) }

// Loadable reports whether the text was plain JSON, which a build insists on.
func (s Settings) Loadable() bool {
	return !slices.ContainsFunc(s.Repairs, func(repair string) bool { return repair != jsonedit.BOM })
}

// RuleEntry is a rule and the place where it is written.
type RuleEntry struct {
	Rule rule.Rule
	Node jsonedit.Node
}

// RuleEntries returns the rules of a list, in order.
func (s Settings) RuleEntries(list rule.List) []RuleEntry {
	var entries []RuleEntry
	for _, n := range s.Get("permissions", list.String()).Items() {
		entries = append(entries, RuleEntry{rule.Parse(n.Text()), n})
	}
	return entries
}

// Rules returns the rules of a list, in order.
func (s Settings) Rules(list rule.List) []rule.Rule {
	return rule.ParseAll(s.Texts("permissions", list.String())...)
}

// Texts returns the list of strings at path.
func (s Settings) Texts(path ...string) []string { return Texts(s.Get(path...)) }

// Texts returns the strings of a list.
func Texts(list jsonedit.Node) []string {
	texts := make([]string, 0, list.Len())
	for _, item := range list.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Mode returns permissions.defaultMode, or "".
func (s Settings) Mode() string { return s.Get(policy.ModePath...).Text() }

// Env returns the variables under env. A build turns a number or a boolean into its text.
func (s Settings) Env() map[string]string {
	env := map[string]string{}
	for name, n := range s.Get("env").Members() {
		env[name] = scalarText(n)
	}
	return env
}

func scalarText(n jsonedit.Node) string {
	if n.Kind() == jsonedit.String {
		return n.Text()
	}
	return string(n.JSON())
}

// IsTrue reports whether n is the boolean true.
func IsTrue(n jsonedit.Node) bool { return n.Kind() == jsonedit.Bool && scalarText(n) == "true" }

// IsFalse reports whether n is the boolean false.
func IsFalse(n jsonedit.Node) bool { return n.Kind() == jsonedit.Bool && !IsTrue(n) }

// IsOn reads a value as a switch, and takes any value but a clear no for yes.
func IsOn(n jsonedit.Node) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "null", "off"}, strings.ToLower(scalarText(n)))
}

// TypeOf returns the type of a value that exists.
func TypeOf(n jsonedit.Node) policy.Type {
	switch n.Kind() {
	case jsonedit.Object:
		return policy.Object
	case jsonedit.String:
		return policy.Text
	case jsonedit.Number:
		return policy.Number
	case jsonedit.Bool:
		return policy.Bool
	case jsonedit.Array:
		for _, item := range n.Items() {
			if item.Kind() != jsonedit.String {
				return policy.List
			}
		}
		return policy.TextList
	default:
		return policy.Null
	}
}
