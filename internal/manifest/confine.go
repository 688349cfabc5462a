package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/distinct"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/realpath"
)

// MaxConfineItems is the most entries that a role may have under confine. Each
// path is a mount, and all go on one command line.
const MaxConfineItems = 1000

const (
	hostName    = `(\*\.[A-Za-z0-9_-]+\.)?[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*`
	ipv6Address = `\[[0-9A-Fa-f:.]+\]`
	port        = `:[1-9][0-9]{0,4}`
)

var (
	confineKeys   = confineKeyNames()
	validHost     = lazyregexp.New(`^(` + hostName + `|` + ipv6Address + `)(` + port + `)?$`)
	validVariable = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// validVariableGlob is a variable's name in which * stands for any text.
	validVariableGlob = lazyregexp.New(`^[A-Za-z_*][A-Za-z0-9_*]*$`)
)

func confineKeyNames() []string {
	var names []string
	for _, key := range policy.ConfineKeys {
		names = append(names, string(key))
	}
	return names
}

// confineLayer is the confine key of one layer, or of several merged.
type confineLayer struct {
	// on has no origin if no layer has the key.
	on    policy.Entry[bool]
	items []policy.Entry[policy.ConfineItem]
	// closesSockets means that unix_sockets is false, which takes back what the layers below allow.
	closesSockets bool
}

func (r *reader) confine(n *yaml.Node, layer string) confineLayer {
	if n == nil {
		return confineLayer{}
	}
	c := confineLayer{on: policy.Entry[bool]{Value: true, Origin: r.origin(n, layer)}}
	switch {
	case n.ShortTag() == "!!bool":
		c.on.Value = *r.flag(n, "confine")
	case n.Kind != yaml.MappingNode:
		r.problem(n, "confine must be true, false or a map").
			Hintf("write confine: true, or give it %s", strings.Join(confineKeys, ", "))
	default:
		f := r.fields(n, "confine", confineKeys)
		for _, key := range policy.ConfineKeys {
			if key == policy.ConfineUnixSockets {
				r.confineUnixSockets(&c, f[string(key)], layer)
				continue
			}
			c.items = append(c.items, r.confineList(f[string(key)], key, layer)...)
		}
	}
	return c
}

func (r *reader) confineList(n *yaml.Node, key policy.ConfineKey, layer string) []policy.Entry[policy.ConfineItem] {
	nodes := r.list(n, "confine."+string(key))
	if len(nodes) > MaxConfineItems {
		r.problem(n, "confine.%s is over the limit of %d entries", key, MaxConfineItems).
			Hintf("name a folder or a wildcard that covers several")
		return nil
	}
	var items []policy.Entry[policy.ConfineItem]
	for _, node := range nodes {
		if value := r.confineValue(node, key); value != "" {
			item := policy.ConfineItem{Key: key, Value: value}
			items = append(items, policy.Entry[policy.ConfineItem]{Value: item, Origin: r.origin(node, layer)})
		}
	}
	return items
}

// confineValue returns an entry of the list under key, or "" for a mistake.
func (r *reader) confineValue(n *yaml.Node, key policy.ConfineKey) string {
	switch value := r.word(n, "an entry of confine."+string(key)); {
	case value == "":
	case key == policy.ConfineDomains:
		return r.confineDomain(n, value)
	case key == policy.ConfineHideEnv:
		if validVariable().MatchString(value) {
			return value
		}
		r.problem(n, "%q is not the name of a variable", value).Hintf("name each variable in full, as in GH_TOKEN")
	case key == policy.ConfineEnv:
		if validVariableGlob().MatchString(value) {
			return value
		}
		r.problem(n, "%q is not the name of a variable", value).
			Hintf("write a name such as SHOP_URL, or a pattern such as 'SHOP_*'; a value goes under settings.env")
	case key == policy.ConfineToolchains:
		if slices.Contains(policy.Toolchains, value) {
			return value
		}
		r.problem(n, "%q is not a toolchain that fleet knows", value).
			Hintf("choose from %s, or list its folder under confine.read", strings.Join(policy.Toolchains, ", "))
	default:
		return r.confinePath(n, key, value)
	}
	return ""
}

// confinePath returns the clean form of a path under key, or "" for a mistake.
func (r *reader) confinePath(n *yaml.Node, key policy.ConfineKey, path string) string {
	belowHome, inHome := strings.CutPrefix(path, "~/")
	namesOtherHome := strings.HasPrefix(path, "~") && path != "~" && !inHome
	switch {
	case confine.HasWildcard(path):
		r.problem(n, "confine.%s takes paths, and %q is a pattern", key, path).
			Hintf("name the folder, which covers all that is in it; to hide files by pattern, deny Read(PATTERN)")
	case strings.HasPrefix(path, "$") || namesOtherHome:
		r.problem(n, "nothing expands the start of %q", path).
			Hintf("write the path in full, or from ~/ for the home of the role's user")
	case inHome && !filepath.IsLocal(cmp.Or(strings.TrimLeft(belowHome, "/"), ".")):
		r.problem(n, "%q leaves the home", path).Hintf("write the path in full")
	default:
		return confine.Clean(path)
	}
	return ""
}

// add lays upper over c. The lists append, also across a layer that turns confinement off.
func (c *confineLayer) add(upper confineLayer) {
	c.on = cmp.Or(upper.on, c.on)
	if upper.closesSockets {
		c.items = withoutUnixSockets(c.items)
		c.closesSockets = true
	}
	c.items = distinct.AppendBy(c.items, entryValue, upper.items...)
}

// turnsOff reports whether the layer says confine: false.
func (c *confineLayer) turnsOff() bool { return c.on.Origin != nil && !c.on.Value }

// readDenies returns the rules that close what is hidden to the Read tool, which
// works outside the sandbox.
func (c *confineLayer) readDenies() []ruleEntry {
	var denies []ruleEntry
	for _, item := range c.items {
		if c.on.Value && item.Value.Key == policy.ConfineHide {
			denies = append(denies, ruleEntry{Value: confine.ReadDeny(item.Value.Value), Origin: item.Origin})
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
		const message = "role %s cannot be confined, since the sandbox would take its folder %s for a pattern"
		r.problems.Add(role.Pos, message, role.Name, role.Dir).
			Hintf("move it to a path with no *, ? or brackets")
	}
	for _, item := range role.Entries.ConfineItems {
		if item.Value.Key == policy.ConfineHide {
			r.checkHidden(role, item.Value.Value, item.Origin.Pos)
		}
	}
	r.checkNetworkSettings(role)
	for _, setting := range role.Entries.Settings {
		if problem := conflictWithConfine(role, setting); problem != nil {
			r.refuseSetting(problem)
		}
	}
}

// checkHidden reports a hidden path that the role also needs.
func (r *reader) checkHidden(role *policy.Role, path string, pos diag.Pos) {
	if realpath.Within(confine.Workspace{Dir: role.Dir}.Path(path), role.Dir) {
		const message = "confine.hide has %s, which would close the folder of role %s to its own Read tool"
		r.problems.Add(pos, message, path, role.Name).
			Hintf("hide the files and folders beside it; other roles' folders are hidden already")
	}
	for _, key := range []policy.ConfineKey{policy.ConfineRead, policy.ConfineWrite} {
		if slices.Contains(role.Confine.Items, policy.ConfineItem{Key: key, Value: path}) {
			r.problems.Add(pos, "%s is under both confine.hide and confine.%s in role %s", path, key, role.Name).
				Hintf("keep one of the two")
		}
	}
}
