package manifest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxConfineItems is the most entries that a role may have under confine. Each
// path is a mount, and all go on one command line.
const MaxConfineItems = 1000

var (
	confineKeys = func() (keys []string) {
		for _, key := range policy.ConfineKeys {
			keys = append(keys, string(key))
		}
		return keys
	}()
	validHost     = regexp.MustCompile(`^((\*\.[A-Za-z0-9_-]+\.)?[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*|\[[0-9A-Fa-f:.]+\])(:[1-9][0-9]{0,4})?$`)
	validVariable = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// validVariableGlob is a variable's name in which * stands for any text.
	validVariableGlob = regexp.MustCompile(`^[A-Za-z_*][A-Za-z0-9_*]*$`)
)

// confineLayer is the confine key of one layer, or of several merged.
type confineLayer struct {
	// on has no origin if no layer has the key.
	on    policy.Entry[bool]
	items []policy.Entry[policy.ConfineItem]
}

func (r *reader) confine(n *yaml.Node, layer string) confineLayer {
	if n == nil {
		return confineLayer{}
	}
	c := confineLayer{on: policy.Entry[bool]{true, r.origin(n, layer)}}
	switch {
	case n.ShortTag() == "!!bool":
		c.on.Value = *r.flag(n, "confine")
	case n.Kind != yaml.MappingNode:
		r.problem(n, "confine must be true, false or a map").Hintf("write confine: true, or give it %s", strings.Join(confineKeys, ", "))
	default:
		f := r.fields(n, "confine", confineKeys)
		for _, key := range policy.ConfineKeys {
			c.items = append(c.items, r.confineList(f[string(key)], key, layer)...)
		}
	}
	return c
}

func (r *reader) confineList(n *yaml.Node, key policy.ConfineKey, layer string) []policy.Entry[policy.ConfineItem] {
	nodes := r.list(n, "confine."+string(key))
	if len(nodes) > MaxConfineItems {
		r.problem(n, "confine.%s is over the limit of %d entries", key, MaxConfineItems).Hintf("name a folder or a wildcard that covers several")
		return nil
	}
	var items []policy.Entry[policy.ConfineItem]
	for _, node := range nodes {
		if value := r.confineValue(node, key); value != "" {
			items = append(items, policy.Entry[policy.ConfineItem]{policy.ConfineItem{Key: key, Value: value}, r.origin(node, layer)})
		}
	}
	return items
}

// confineValue returns an entry of the list under key, or "" for a mistake.
func (r *reader) confineValue(n *yaml.Node, key policy.ConfineKey) string {
	switch value := r.word(n, "an entry of confine."+string(key)); {
	case value == "":
	case key == policy.ConfineDomains:
		if validHost.MatchString(value) {
			return strings.ToLower(value)
		}
		r.problem(n, "%q is not a host", value).Hintf("write example.com, '*.example.com' or example.com:443, with no scheme and no path")
	case key == policy.ConfineHideEnv:
		if validVariable.MatchString(value) {
			return value
		}
		r.problem(n, "%q is not the name of a variable", value).Hintf("name each variable in full, as in GH_TOKEN")
	case key == policy.ConfineEnv:
		if validVariableGlob.MatchString(value) {
			return value
		}
		r.problem(n, "%q is not the name of a variable", value).
			Hintf("write a name such as SHOP_URL, or a pattern such as 'SHOP_*'; a value goes under settings.env")
	case confine.HasWildcard(value):
		r.problem(n, "confine.%s takes paths, and %q is a pattern", key, value).
			Hintf("name the folder, which covers all that is in it; to hide files by pattern, deny Read(PATTERN)")
	case strings.HasPrefix(value, "$") || strings.HasPrefix(value, "~") && value != "~" && !strings.HasPrefix(value, "~/"):
		r.problem(n, "nothing expands the start of %q", value).Hintf("write the path in full, or from ~/ for the home of the role's user")
	case strings.HasPrefix(value, "~/") && !filepath.IsLocal(cmp.Or(strings.TrimLeft(value[1:], "/"), ".")):
		r.problem(n, "%q leaves the home", value).Hintf("write the path in full")
	default:
		return confine.Clean(value)
	}
	return ""
}

// add lays l over c. The lists append, also across a layer that turns confinement off.
func (c *confineLayer) add(l confineLayer) {
	c.on = cmp.Or(l.on, c.on)
	for _, item := range l.items {
		if !slices.ContainsFunc(c.items, func(old policy.Entry[policy.ConfineItem]) bool { return old.Value == item.Value }) {
			c.items = append(c.items, item)
		}
	}
}

// readDenies returns the rules that close what is hidden to the Read tool, which
// works outside the sandbox.
func (c *confineLayer) readDenies() []policy.Entry[rule.Rule] {
	var denies []policy.Entry[rule.Rule]
	for _, item := range c.items {
		if c.on.Value && item.Value.Key == policy.ConfineHide {
			denies = append(denies, policy.Entry[rule.Rule]{confine.ReadDeny(item.Value.Value), item.Origin})
		}
	}
	return denies
}

// checkConfinement reports what keeps a resolved role from being confined as it says.
func (r *reader) checkConfinement(role *policy.Role) {
	if role.Confine == nil {
		return
	}
	if len(role.Confine.Items) > MaxConfineItems {
		r.problems.Add(role.Pos, "role %s is over the limit of %d entries under confine", role.Name, MaxConfineItems).
			Hintf("name a folder or a wildcard that covers several")
		return
	}
	if confine.HasWildcard(role.Dir) {
		r.problems.Add(role.Pos, "role %s cannot be confined, since the sandbox would take its folder %s for a pattern", role.Name, role.Dir).
			Hintf("move it to a path with no *, ? or brackets")
	}
	r.refuseContradictions(role)
	r.refuseSharedSandboxKeys(role)
}

func (r *reader) refuseContradictions(role *policy.Role) {
	for _, written := range role.Entries.ConfineItems {
		item := written.Value
		if item.Key != policy.ConfineHide {
			continue
		}
		pos := written.Origin.Pos
		if confine.Holds(confine.Workspace{Dir: role.Dir}.Path(item.Value), role.Dir) {
			r.problems.Add(pos, "confine.hide has %s, which would close the folder of role %s to its own Read tool", item.Value, role.Name).
				Hintf("hide the files and folders beside it; other roles' folders are hidden already")
		}
		for _, key := range []policy.ConfineKey{policy.ConfineRead, policy.ConfineWrite} {
			if slices.Contains(role.Confine.Items, policy.ConfineItem{Key: key, Value: item.Value}) {
				r.problems.Add(pos, "%s is under both confine.hide and confine.%s in role %s", item.Value, key, role.Name).Hintf("keep one of the two")
			}
		}
	}
}

func (r *reader) refuseSharedSandboxKeys(role *policy.Role) {
	for _, written := range role.Entries.Settings {
		setting := written.Value
		key, owned := confine.Owns(setting)
		if !owned {
			continue
		}
		if key.Forbidden {
			r.problems.Add(written.Origin.Pos,
				"settings cannot set %s in role %s, since confine (%s) keeps every command in the sandbox",
				setting.Key(), role.Name, role.Entries.Confine.Origin.Pos).
				Hintf("remove it, and name the paths and hosts that those commands need under confine")
			continue
		}
		problem := r.problems.Add(written.Origin.Pos, "settings cannot set %s in role %s, since confine (%s) sets it", setting.Key(), role.Name, role.Entries.Confine.Origin.Pos)
		switch {
		case setting.Path[0] == "env":
			problem.Hintf("put git's settings in the repository's configuration, or in ~/.gitconfig")
		case key.List == "":
			problem.Hintf("remove it, or write confine: false and set up the sandbox yourself")
		default:
			problem.Hintf("write these under confine.%s", key.List)
		}
	}
}
