package claude

import (
	"strings"
	"testing"

	"fleet/internal/policy"
)

func TestADefinitionGrantsUnlessItIsKnownToBePlain(t *testing.T) {
	const unreadable = "has frontmatter that cannot be read"
	for text, want := range map[string]string{
		"Ask @alice, or a@b.test! Use `go`.\n":                      "",
		"---\n---\nText.\n":                                         "",
		"---\nname: a\ntools: Read\nmodel: opus\n---\n":             "",
		"---\ndescription: Use: now\nargument-hint: [a] [b]\n---\n": "",
		"---\ndescription: Use: now\nallowed-tools: Bash\n---\n":    "grants tools",
		"---\n\"allowed\\x2dtools\": Bash\n---\n":                   "grants tools",
		"---\ndescription: \"a\nallowed-tools: Bash\n\"\n---\n":     "grants tools",
		"---\n{permissionMode: auto}\n---\n":                        "sets a mode",
		"\n---\nhooks: {}\n---\n":                                   "has hooks",
		"---\nnew-key: 1\n---\n":                                    `sets "new-key"`,
		"---\nmetadata: &m {allowed-tools: Bash}\n<<: *m\n---\n":    `sets "<<"`,
		"See !`id`\n":                  "has inline shell",
		"See !$1`id`\n":                "has inline shell",
		"```!\nid\n```\n":              "has inline shell",
		"See @../../.env\n":            "imports another file",
		"---\nname: a\n":               unreadable,
		"---\ndescription: [a\n---\n":  unreadable,
		"---\nname: a\nname: b\n---\n": unreadable,
		"---\n- a\n---\n":              unreadable,
		"\xff\xfe-\x00":                unreadable,
	} {
		for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := Grants(policy.File{Kind: policy.Command, Path: "a.md", Data: []byte(saved)}); got != want {
				t.Errorf("%q: got %q, want %q", saved, got, want)
			}
		}
	}
}

func TestAFileOfASkillIsAScriptUnlessItIsKnownToBeOnlyRead(t *testing.T) {
	for _, test := range []struct {
		file policy.File
		want string
	}{
		{file: policy.File{Path: "template.md", Data: []byte("---\ntitle: a\n---\n")}},
		{file: policy.File{Path: "logo.PNG"}},
		{file: policy.File{Path: "notes.md", Executable: true}, want: "is a script"},
		{file: policy.File{Path: "notes.txt", Data: []byte("#!/bin/sh")}, want: "is a script"},
		{file: policy.File{Path: "run.py"}, want: "could be a script"},
		{file: policy.File{Path: "requirements.txt"}, want: "could be a script"},
		{file: policy.File{Path: "hooks/hooks.json"}, want: "could be a script"},
		{file: policy.File{Path: "inner/skill.md", Data: []byte("!`id`")}, want: "has inline shell"},
	} {
		test.file.Kind = policy.Skill
		if got := Grants(test.file); got != test.want {
			t.Errorf("%s: got %q, want %q", test.file.Path, got, test.want)
		}
	}
}

func TestADefinitionIsMendedOnlyWhereABuildWouldPassOverIt(t *testing.T) {
	const (
		clean = "---\nname: a\n---\n"
		loose = "---\nname: a\ndescription: Use: now\n---\n"
		saved = "\uFEFF---\r\nname: a\r\n---\r\n"
	)
	for text, want := range map[string]string{
		saved:                                   saved,
		loose:                                   loose,
		"\n" + clean:                            clean,
		strings.ReplaceAll(clean, "\n", "\r"):   clean,
		strings.ReplaceAll(loose, "\n", "\r\n"): loose,
	} {
		got, err := ParseDefinition([]byte(text))
		if err != nil || got.Name != "a" || string(got.Loadable) != want {
			t.Errorf("%q: got the name %q, the text %q and %v", text, got.Name, got.Loadable, err)
		}
	}
}
