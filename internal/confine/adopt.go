package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// Entry is a path, a host or a variable in a sandbox block that fleet did not write. It
// stands in a list that confine would replace.
type Entry struct {
	Key  Key
	Text string
	Node jsonedit.Node
}

// Entries returns the entries of a settings document.
func Entries(root jsonedit.Node) []Entry {
	var entries []Entry
	for _, value := range Values(root) {
		if !value.Key.Written {
			continue
		}
		for _, node := range value.Node.Items() {
			text := node.Text()
			if value.Key.List == policy.ConfineHideEnv {
				text = node.Get("name").Text()
			}
			if text != "" {
				entries = append(entries, Entry{Key: value.Key, Text: text, Node: node})
			}
		}
	}
	return entries
}

// String gives the key and the text.
func (e Entry) String() string { return e.Key.Name + " " + e.Text }

// Item returns the entry as confine would list it. It returns false if confine has no
// list for it, and then [Entry.Deny] stands for it.
func (e Entry) Item() (policy.ConfineItem, bool) {
	switch e.Key.List {
	case "":
		return policy.ConfineItem{}, false
	case policy.ConfineDomains, policy.ConfineHideEnv:
		return policy.ConfineItem{Key: e.Key.List, Value: e.Text}, true
	default:
		hidesPattern := e.Key.List == policy.ConfineHide && HasWildcard(e.path())
		return policy.ConfineItem{Key: e.Key.List, Value: e.path()}, !hidesPattern
	}
}

// Deny returns the rule that closes the path or the pattern of an entry under denyRead or denyWrite.
func (e Entry) Deny() rule.Rule {
	path := e.path()
	if !HasWildcard(path) {
		return rule.ForPath(e.tool(), path)
	}
	if !startsAtHome(path) {
		path = "/" + path
	}
	return rule.Parse(e.tool() + "(" + path + ")")
}

func (e Entry) tool() string {
	if e.Key.List == policy.ConfineHide {
		return "Read"
	}
	return "Edit"
}

// path returns the entry as a clean path. The sandbox takes DIR/** for DIR.
func (e Entry) path() string {
	if strings.HasSuffix(e.Text, "/**") {
		return Clean(strings.TrimSuffix(e.Text, "**"))
	}
	return Clean(e.Text)
}

// IsDefault reports whether confine does what the entry does for every role in that launch folder.
func (e Entry) IsDefault(launch Workspace) bool {
	switch e.Key.List {
	case policy.ConfineHide:
		return launch.Path(e.path()) == launch.Path(Home)
	case policy.ConfineRead, policy.ConfineWrite:
		return launch.Path(e.path()) == launch.Dir
	case policy.ConfineHideEnv:
		return slices.Contains(CredentialVariables, e.Text)
	default:
		return false
	}
}

// Grants reports whether the entry opens just what an item under confine does.
func (e Entry) Grants(item policy.ConfineItem, launch Workspace) bool {
	own, _ := e.Item()
	if own.Key != item.Key || !item.Key.Opens() {
		return false
	}
	if item.Key == policy.ConfineDomains {
		return strings.EqualFold(own.Value, item.Value)
	}
	return launch.Path(own.Value) == launch.Path(item.Value)
}

// Lost returns the entries that close something which a confined role's sandbox leaves open.
// The role starts in its own folder, and home may be "" if it is not known.
func Lost(entries []Entry, p policy.Policy, site Site, home string) []Entry {
	launch := Workspace{Dir: site.Dir, Home: home}
	block := Build(p, site, launch)
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		path := launch.Path(e.path())
		switch {
		case e.Key.Direction != ClosingList:
			return true
		case e.Key.List == policy.ConfineHideEnv:
			return slices.ContainsFunc(block.Credentials.EnvVars, func(v EnvVar) bool { return v.Name == e.Text })
		case e.Key.List == policy.ConfineHide:
			return block.Filesystem.hides(path) || e.deniedBy(p.Deny, launch)
		default:
			return anyHolds(block.Filesystem.DenyWrite, path) || e.deniedBy(p.Deny, launch)
		}
	})
}

// hides reports whether a path or a pattern is listed as hidden, or lies in a hidden folder with
// no part of it reopened.
func (f Filesystem) hides(path string) bool {
	if slices.Contains(f.DenyRead, path) {
		return true
	}
	for HasWildcard(path) {
		path = filepath.Dir(path)
	}
	return slices.ContainsFunc(f.DenyRead, func(hidden string) bool {
		reopens := func(open string) bool {
			return realpath.Within(hidden, open) && (realpath.Within(open, path) || realpath.Within(path, open))
		}
		return realpath.Within(hidden, path) && !slices.ContainsFunc(f.AllowRead, reopens)
	})
}

// deniedBy reports whether one of the rules closes the entry's path in the sandbox too.
func (e Entry) deniedBy(denies []rule.Rule, launch Workspace) bool {
	if slices.Contains(denies, e.Deny()) {
		return true
	}
	if slices.ContainsFunc(denies, rule.Rule.CarvesOut) {
		return false
	}
	return slices.ContainsFunc(denies, func(deny rule.Rule) bool {
		dir, whole := deny.LiteralPath(launch.rulePlace())
		return whole && deny.Tool() == e.tool() && realpath.Within(dir, launch.Path(e.path()))
	})
}
