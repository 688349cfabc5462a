package claude

import (
	"testing"

	"fleet/internal/policy"
)

func TestTextThatASkillCouldRunIsNotPlain(t *testing.T) {
	for skill, isRun := range map[string]bool{
		"Read notes.txt.":                                           false,
		"!`sh notes.txt`":                                           true,
		"```!\ncat *.txt | sh\n```":                                 true,
		"---\nhooks: {}\n---\n":                                     true,
		"---\ndescription: [a\n---\n":                               true,
		"---\nallowed-tools: Read\n---\nRead notes.txt.":            false,
		"\uFEFF---\r\nallowed-tools: Bash(sh notes.txt)\r\n---\r\n": true,
	} {
		files := WithRunFilesMarked([]policy.File{
			{Kind: policy.Skill, Path: "skills/x/SKILL.md", Data: []byte(skill)},
			{Kind: policy.Skill, Path: "skills/x/lib/notes.txt"},
			{Kind: policy.Skill, Path: "skills/xy/notes.txt"},
		})
		if (files[1].Grants != "") != isRun || files[2].Grants != "" {
			t.Errorf("%q: its own file %q, and that of another skill %q", skill, files[1].Grants, files[2].Grants)
		}
	}
}
