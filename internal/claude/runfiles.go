package claude

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// WithRunFilesMarked returns files, with Grants set on each plain file that its skill could run as commands.
// The name of a file does not stop `sh notes.txt`.
func WithRunFilesMarked(files []policy.File) []policy.File {
	marked := slices.Clone(files)
	for _, main := range files {
		folder, name := path.Split(main.Path)
		if main.Kind != policy.Skill || !strings.EqualFold(name, SkillFile) {
			continue
		}
		canRun := filesRunBy(main.Data)
		for i, file := range marked {
			isBeside := strings.HasPrefix(file.Path, folder) && file.Path != main.Path
			if isBeside && file.Grants == "" && Grants(file) == "" && canRun(path.Base(file.Path)) {
				marked[i].Grants = "could be run by its skill"
			}
		}
	}
	return marked
}

// filesRunBy returns a test of whether the skill with this [SkillFile] could run the file with a given name.
// A command of the skill's own can reach any file without naming it. A grant of tools has to name the file.
func filesRunBy(skill []byte) func(name string) bool {
	definition, err := ParseDefinition(skill)
	hasKey := func(key string) bool { return slices.Contains(definition.keys, key) }
	if err != nil || inlineShell().Match(skill) || hasKey("hooks") || hasKey("mcpServers") {
		return func(string) bool { return true }
	}
	if !hasKey("allowed-tools") {
		return func(string) bool { return false }
	}
	frontMatter := fenced().Find(withoutBOM([]byte(lineEnds.Replace(string(skill)))))
	return func(name string) bool { return bytes.Contains(frontMatter, []byte(name)) }
}
