package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// confineDomain returns the clean form of an entry of confine.domains, or "" for a mistake.
func (r *reader) confineDomain(n *yaml.Node, value string) string {
	if !validHost().MatchString(value) {
		r.problem(n, "%q is not a host", value).
			Hintf("write example.com, '*.example.com' or example.com:443, with no scheme and no path")
		return ""
	}
	domain := strings.ToLower(value)
	if err := confine.CheckDomain(domain); err != nil {
		r.problem(n, "%s", err.Error()).Hintf("%s", diag.HintOf(err))
		return ""
	}
	return domain
}

// confineUnixSockets reads the switch confine.unix_sockets into c.
func (r *reader) confineUnixSockets(c *confineLayer, n *yaml.Node, layer string) {
	switch allowed := r.flag(n, "confine.unix_sockets"); {
	case allowed == nil:
	case *allowed:
		entry := policy.Entry[policy.ConfineItem]{Value: policy.UnixSockets, Origin: r.origin(n, layer)}
		c.items = append(c.items, entry)
	default:
		c.closesSockets = true
	}
}

// withoutUnixSockets returns a copy of the items without the one that allows Unix sockets.
func withoutUnixSockets(items []policy.Entry[policy.ConfineItem]) []policy.Entry[policy.ConfineItem] {
	return slices.DeleteFunc(slices.Clone(items), func(item policy.Entry[policy.ConfineItem]) bool {
		return item.Value == policy.UnixSockets
	})
}

// checkNetworkSettings reports a setting that would undo a listed port on loopback, or confine.unix_sockets.
func (r *reader) checkNetworkSettings(role *policy.Role) {
	relayed := confine.Loopback(role.Confine.List(policy.ConfineDomains))
	for _, entry := range role.Entries.Settings {
		key := entry.Value.Key()
		switch {
		case key == "env."+confine.EnvFileVar && len(relayed) > 0:
			const message = "settings cannot set %s in role %s, since fleet needs it to reach %s"
			r.problems.Add(entry.Origin.Pos, message, key, role.Name, relayed[0]).
				Hintf("put that file's variables under settings.env")
		case key == confine.KeyUnixSockets && role.Confine.AllowsUnixSockets():
			const message = "settings cannot set %s in role %s, since confine.unix_sockets sets it"
			r.problems.Add(entry.Origin.Pos, message, key, role.Name).Hintf("remove the setting")
		}
	}
}
