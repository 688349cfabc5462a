package claude

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/rule"
)

func TestFrontMatterReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const clean = "---\nname: a\ndescription: d\npermissionMode: auto\n" +
		"allowed-tools: Read, Bash(echo a, b)\n---\nallowed-tools: Edit\n"
	edit := func(old, next string) string { return strings.ReplaceAll(clean, old, next) }
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM":             "\ufeff" + clean,
		"CRLF":            edit("\n", "\r\n"),
		"BOM and CRLF":    "\ufeff" + edit("\n", "\r\n"),
		"trailing spaces": edit("\n", " \t\n"),
		"tabs":            edit(": ", ":\t"),
		"quoted":          edit("auto", `"auto" # why`),
		"not YAML":        edit("description: d", "description: Use when: x [y"),
		"a key twice":     edit("description: d", "permissionMode: plan"),
		"alias":           edit("description: d\npermissionMode: auto", "description: &m auto\npermissionMode: *m"),
		"spaces":          edit("Read, ", "Read "),
		"flow list":       edit("Read, Bash(echo a, b)", "[Read, Bash(echo a, b)]"),
		"block list":      edit(" Read, Bash(echo a, b)", "\n- Read\n\n- Bash(echo a, b)"),
		"list with tabs":  edit(" Read, Bash(echo a, b)", "\n\t- Read\n\t- Bash(echo a, b)"),
	} {
		f, err := parseFrontMatter([]byte(text))
		hasTools := slices.Equal(f.tools(), rule.ParseAll("Read", "Bash(echo a, b)"))
		if err != nil || valueOf(&f.Mode) != "auto" || f.Mode.Line != 4 || !hasTools {
			t.Errorf("%s: mode %q on line %d, tools %q, %v", name, valueOf(&f.Mode), f.Mode.Line, f.tools(), err)
		}
	}
}
