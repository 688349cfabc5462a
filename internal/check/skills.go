package check

import (
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

func (s *subject) skill(skill definition) {
	s.add(skill.hooks...)
	var gained []string
	for _, t := range skill.tools {
		if s.gains(t.rule) && !slices.Contains(gained, t.shown) {
			gained = append(gained, t.shown)
		}
	}
	switch {
	case gained == nil:
	case !skill.promptOnly && !s.deniesSkill(skill.names[1]) && slices.ContainsFunc(skill.names, s.allowsSkill):
		s.add(cause(SkillTools, skill.pos, "the role may invoke this skill, which allows %s", diag.Names(gained)).
			hint("remove allowed-tools, and list what the role needs under allow in the manifest"))
	default:
		s.add(cause(PromptTools, skill.pos, "a prompt that starts with /%s allows %s", skill.names[1], diag.Names(gained)).
			hint("remove allowed-tools, or accept %s if you write every prompt", PromptTools))
	}
}

// allowsSkill reports whether a rule lets the model call a skill that has
// allowed-tools, which dontAsk otherwise refuses.
func (s *subject) allowsSkill(name string) bool {
	return slices.ContainsFunc(s.allowed, func(r rule.Rule) bool {
		prefix, wild := strings.CutSuffix(strings.TrimPrefix(r.Spec(), "/"), "*")
		return r.Tool() == "Skill" && (prefix == "" || prefix == name || wild && strings.HasPrefix(name, strings.TrimRight(prefix, ": ")))
	})
}

// deniesSkill takes the name of the skill's file or folder, a deny of which holds
// whatever name the model calls it by.
func (s *subject) deniesSkill(name string) bool {
	return s.denies(withSpec("Skill", name)) || s.denies(withSpec("Skill", "/"+name))
}

// skillPlugins reports the plugins in a skills folder, which are on unless a
// setting names them.
func (s *subject) skillPlugins(plugins []definition) {
	for _, p := range plugins {
		id := p.names[0] + "@skills-dir"
		if _, l := s.effective("enabledPlugins", id); l == nil {
			s.add(pluginCause(id, p.pos))
		}
	}
}
