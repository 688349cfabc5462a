package policy

import (
	"maps"
	"slices"
)

// RunPolicy is the part of a role that stands in none of its files, and that fleet run applies.
// A sync keeps it in the record, and a run reads it from there.
//
// To add a key, add a field here, fill it in [Role.RunPolicy], and add a row to runKeys in package change.
// Review, holding back, the history and rollback then cover it. Every user can read it, so it holds no
// secret's value.
type RunPolicy struct {
	CheckoutInstructions bool   `json:"checkout_instructions,omitempty"`
	Limits               Limits `json:"limits,omitzero"`
	RequireVerified      bool   `json:"require_verified,omitempty"`
	// Identity names the Unix user and the configuration folder that the role runs with.
	Identity Identity `json:"identity,omitzero"`
	// Actions holds those that the role may call, in order of name.
	Actions []Action `json:"actions,omitempty"`
	// Vars holds those of the role's vars that its actions use.
	Vars map[string]string `json:"vars,omitempty"`
	// Secrets holds every secret of the manifest, since each is hidden from every role.
	Secrets []Secret `json:"secrets,omitempty"`
	// ServerSecrets holds [Server.Secrets] for each of the role's servers that has any, by the server's name.
	ServerSecrets map[string]map[string]string `json:"server_secrets,omitempty"`
}

// RunPolicy returns what the manifest wants. A run must use what was last synced instead.
func (r *Role) RunPolicy() RunPolicy {
	return RunPolicy{
		CheckoutInstructions: r.CheckoutInstructions,
		Limits:               r.Limits,
		RequireVerified:      r.RequireVerified,
		Identity:             r.Identity(),
		Actions:              r.Actions,
		Vars:                 r.Vars,
		Secrets:              r.Secrets,
		ServerSecrets:        r.serverSecrets(),
	}
}

func (r *Role) serverSecrets() map[string]map[string]string {
	var byServer map[string]map[string]string
	for _, server := range Values(r.Servers) {
		if len(server.Secrets) == 0 {
			continue
		}
		if byServer == nil {
			byServer = map[string]map[string]string{}
		}
		byServer[server.Name] = server.Secrets
	}
	return byServer
}

// UsedSecrets returns the names of the secrets that the role's actions and servers get, in order.
func (p RunPolicy) UsedSecrets() []string {
	var names []string
	for _, action := range p.Actions {
		names = append(names, action.SecretNames()...)
	}
	for _, given := range p.ServerSecrets {
		names = slices.AppendSeq(names, maps.Values(given))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
