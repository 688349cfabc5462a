package claude

import (
	"path/filepath"
	"strings"

	"fleet/internal/policy"
)

// DefinitionsOf returns what the files that a manifest gives a role will define once they are synced. It reads
// nothing. Its positions are in the files' sources, which are below manifestDir.
func DefinitionsOf(files []policy.Entry[policy.File], manifestDir string) *Definitions {
	w := &definitionWalk{}
	for _, entry := range files {
		file := entry.Value
		source := filepath.Join(manifestDir, file.Source)
		isSkill := file.Kind == policy.Skill && strings.HasSuffix(file.Path, "/skills/"+file.Name+"/SKILL.md")
		switch {
		case file.Kind == policy.Agent:
			w.parse(file.Data, source, file.Name, w.addAgent)
		case file.Kind == policy.Command, isSkill:
			w.parse(file.Data, source, file.Name, w.addSkill)
		}
	}
	return &w.found
}
