package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// shownAction is an action that a role may call. Programs rely on every field.
type shownAction struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	// Does describes the action for a person.
	Does    string   `json:"does"`
	Secrets []string `json:"secrets"`
}

// shownSecret is a secret that a role's actions or servers get. Programs rely on every field.
type shownSecret struct {
	Name    string   `json:"name"`
	Source  string   `json:"source"`
	Actions []string `json:"actions"`
	Servers []string `json:"servers"`
}

func showActions(run policy.RunPolicy) []shownAction {
	var shown []shownAction
	for _, action := range run.Actions {
		shown = append(shown, shownAction{
			Name:    action.Name,
			Tool:    policy.ActionTool(action.Name),
			Does:    change.DescribeAction(action, run.Vars),
			Secrets: orEmpty(action.SecretNames()),
		})
	}
	return shown
}

func showSecrets(run policy.RunPolicy) []shownSecret {
	var shown []shownSecret
	for _, secret := range run.Secrets {
		item := shownSecret{Name: secret.Name, Source: secret.Source(), Actions: []string{}, Servers: []string{}}
		for _, action := range run.Actions {
			if slices.Contains(action.SecretNames(), secret.Name) {
				item.Actions = append(item.Actions, action.Name)
			}
		}
		for _, server := range slices.Sorted(maps.Keys(run.ServerSecrets)) {
			if slices.Contains(slices.Collect(maps.Values(run.ServerSecrets[server])), secret.Name) {
				item.Servers = append(item.Servers, server)
			}
		}
		if len(item.Actions)+len(item.Servers) > 0 {
			shown = append(shown, item)
		}
	}
	return shown
}

func printActionsAndSecrets(a *app, role shownRole) {
	width := 0
	for _, action := range role.Actions {
		width = columnWidth(width, action.Name)
	}
	for _, secret := range role.Secrets {
		width = columnWidth(width, secret.Name)
	}
	if len(role.Actions) > 0 {
		a.printf("\n%s\n", a.paint("actions", color.Bold))
	}
	for _, action := range role.Actions {
		const margin = len("    ") + columnGap
		name := action.Name
		for _, text := range actionLines(margin+width, action.Does) {
			a.printf("    %-*s  %s\n", width, name, styled(text[margin+width:]))
			name = ""
		}
	}
	if len(role.Secrets) > 0 {
		a.printf("\n%s\n", a.paint("secrets", color.Bold))
	}
	for _, secret := range role.Secrets {
		var holders []string
		for _, name := range secret.Actions {
			holders = append(holders, "action "+name)
		}
		for _, name := range secret.Servers {
			holders = append(holders, "server "+name)
		}
		a.printf("    %-*s  from %s, for %s\n", width, secret.Name, secret.Source, strings.Join(holders, ", "))
	}
}
