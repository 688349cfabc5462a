package verify

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy"
)

// checkFilesAndServers returns a check for each instruction, skill, agent, command and server of the manifest.
func checkFilesAndServers(ctx context.Context, l *loaded) ([]Check, error) {
	if len(l.role.Files) == 0 && len(l.role.Servers) == 0 {
		return checkServers(l, inventory{}), nil
	}
	found, err := takeInventory(ctx, l)
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, entry := range l.role.Files {
		if isReadAtStart(entry.Value) {
			checks = append(checks, checkFile(l.role, found, entry.Value))
		}
	}
	return append(checks, checkServers(l, found)...), nil
}

// checkFile passes if the role's folder has what the manifest gives, and the build loads a copy of that.
func checkFile(role *policy.Role, found inventory, file policy.File) Check {
	name := string(file.Kind) + " " + file.Name
	for _, entry := range role.Files {
		part := entry.Value
		if part.Kind == file.Kind && part.Name == file.Name && !isSynced(role, part) {
			return failed(name, "%s is missing, or differs from its source", part.Path).hint("run fleet sync")
		}
	}
	switch {
	case found.has(file):
		return passed(name, "the build loads %s", file.Path)
	case file.Kind == policy.Instructions && !claude.LoadsAtStart(file.Data):
		return passed(name, "%s is in place; it is blank or has paths, so its loading was not tried", file.Path)
	case file.Kind == policy.Instructions:
		return failed(name, "the build does not load %s when it starts", file.Path).
			hint("see claudeMdExcludes and env.CLAUDE_CODE_DISABLE_CLAUDE_MDS in the settings")
	case file.Kind == policy.Agent:
		return failed(name, "the build does not load %s", file.Path).
			hint("give %s a name and a description in its front matter", file.Source)
	}
	return failed(name, "the build does not load %s", file.Path).
		hint("see the front matter of %s, and skillOverrides in the settings", file.Source)
}

func isSynced(role *policy.Role, file policy.File) bool {
	path := filepath.Join(role.Dir, file.Path)
	if !claude.HasContent(path, file.Data) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && (!file.Executable || info.Mode()&0o100 != 0)
}

// has reports whether the build loaded the copy of a file.
func (i inventory) has(file policy.File) bool {
	path := filepath.Join(i.dir, file.Path)
	switch file.Kind {
	case policy.Instructions:
		return slices.Contains(i.Instructions, path)
	case policy.Agent:
		return slices.ContainsFunc(i.definitions.Agents, func(agent claude.Agent) bool {
			return agent.Pos.File == path && slices.Contains(i.Agents, agent.Name)
		})
	default:
		return slices.ContainsFunc(i.definitions.Skills, func(skill claude.Skill) bool {
			listed := slices.Contains(i.Skills, skill.Name) || slices.Contains(i.Skills, skill.Alias)
			return skill.Pos.File == path && listed
		})
	}
}
