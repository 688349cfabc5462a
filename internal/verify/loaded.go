package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
)

const directoriesKey = "additionalDirectories"

var ruleLists = []rule.List{rule.Allow, rule.Deny, rule.Ask}

var scopes = map[probe.Source]claude.Scope{
	probe.UserSettings:    claude.UserScope,
	probe.ProjectSettings: claude.ProjectScope,
	probe.LocalSettings:   claude.LocalScope,
	probe.FlagSettings:    claude.FlagScope,
	probe.ManagedSettings: claude.ManagedScope,
}

// loaded is what the build on site says that it took from the role's settings.
type loaded struct {
	*target
	version string
	layers  claude.Layers
	// rules holds those that are in force, and model is the model of them.
	rules  []loadedRule
	model  *rule.Set
	errors []probe.FileError
}

// loadedRule is a rule as a build spells it.
type loadedRule struct {
	rule.Rule
	list  rule.List
	scope claude.Scope
}

// anchored returns r so that it means the same in any file. In the user's, /path starts at their folder.
func (r loadedRule) anchored(user claude.User) rule.Rule {
	if r.scope == claude.UserScope {
		return r.Reanchored(rule.ProjectAnchor, user.Dir())
	}
	return r.Rule
}

// inspect asks a running build for its version, its settings and its rules.
func inspect(ctx context.Context, t *target, session *probe.Session) (l *loaded, err error) {
	l = &loaded{target: t}
	if l.version, err = session.Version(ctx); err != nil {
		return nil, err
	}
	permissions, err := session.Permissions(ctx)
	if err != nil {
		return nil, err
	}
	layers, err := session.Layers(ctx)
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		scope, known := scopes[layer.Source]
		parsed := claude.NewLayer(scope, l.fileOf(scope), layer.Settings)
		if !known || parsed.Err != nil || claude.TypeOf(parsed.Root()) != policy.Object {
			return nil, fmt.Errorf("the build %w: fleet cannot read its %s", probe.ErrProtocol, layer.Source)
		}
		l.layers = append(l.layers, parsed)
	}
	l.errors = permissions.Errors
	l.addRules(permissions.Rules)
	return l, nil
}

func (l *loaded) addRules(rules []probe.Rule) {
	var p policy.Policy
	for _, r := range rules {
		list := slices.IndexFunc(ruleLists, func(list rule.List) bool { return list.String() == r.Behavior })
		if r.Ignored || list < 0 {
			continue
		}
		scope, known := scopes[r.Source]
		if !known {
			scope = claude.FlagScope
		}
		added := loadedRule{rule.Parse(r.Text), ruleLists[list], scope}
		l.rules = append(l.rules, added)
		// In dontAsk mode a rule under ask refuses as a deny does.
		if added.list == rule.Allow {
			p.Allow = append(p.Allow, added.anchored(l.user))
		} else {
			p.Deny = append(p.Deny, added.anchored(l.user))
		}
	}
	for _, layer := range l.layers {
		p.Directories = append(p.Directories, l.directories(layer)...)
	}
	l.model = p.Rules(l.place())
}

// hasOwnFile reports whether the build loaded the file that fleet writes.
func (l *loaded) hasOwnFile() bool { return len(l.layers.In(claude.ProjectScope)) > 0 }

// files returns the layers that come from settings files.
func (l *loaded) files() claude.Layers {
	return l.layers.In(claude.UserScope, claude.ProjectScope, claude.LocalScope, claude.ManagedScope)
}

// inForce returns the rules of one list from one scope that count.
func (l *loaded) inForce(scope claude.Scope, list rule.List) (rules []rule.Rule) {
	for _, r := range l.rules {
		if r.scope == scope && r.list == list {
			rules = append(rules, r.Rule)
		}
	}
	return rules
}

// directories returns the additional directories of a layer, if they count.
func (l *loaded) directories(layer *claude.Layer) []string {
	if layer.Scope == claude.ProjectScope && !l.trusted() {
		return nil
	}
	return layer.Texts(policy.DirectoriesPath...)
}

// lacksTrust reports whether the role's file grants something that the build
// holds back because the folder is not trusted.
func (l *loaded) lacksTrust() bool {
	own := l.layers.Of(claude.ProjectScope)
	grants := len(own.Rules(rule.Allow)) + len(own.Texts(policy.DirectoriesPath...))
	return grants > 0 && !l.trusted() && len(l.inForce(claude.ProjectScope, rule.Allow)) == 0
}

// fileOf names the real file, or files, behind a scope.
func (l *loaded) fileOf(scope claude.Scope) string {
	switch scope {
	case claude.ProjectScope:
		return l.role.SettingsPath()
	case claude.UserScope:
		return l.user.SettingsPath()
	case claude.LocalScope:
		return strings.Join(slices.DeleteFunc(claude.LocalFiles(l.dir), isMissing), " or ")
	case claude.ManagedScope:
		return "managed settings"
	default:
		return "the build's flags"
	}
}

// attribute returns the answer that credits a rule of the model, with the place where it is written.
func (l *loaded) attribute(verdict Decision, decided rule.Rule) Answer {
	i := slices.IndexFunc(l.rules, func(r loadedRule) bool {
		return r.anchored(l.user) == decided && (r.list == rule.Allow) == (verdict == Allow)
	})
	r := l.rules[i]
	answer := Answer{Verdict: verdict, Rule: r.String(), File: l.fileOf(r.scope)}
	where := " in " + answer.File
	if written, origin := l.role.Find(r.list, r.Rule); origin != nil && r.scope == claude.ProjectScope {
		answer.Rule = written.String()
		answer.Layer = origin.Layer
		answer.File = origin.Pos.File
		answer.Line = origin.Pos.Line
		answer.Why = origin.Why
		where = " (" + origin.String() + ")"
	}
	answer.By = "the " + r.list.String() + " rule " + answer.Rule + where
	return answer
}
