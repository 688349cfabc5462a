package claude_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/verify/probe/probetest"
)

func TestACheckoutsInstructionsStayInsideIt(t *testing.T) {
	t.Parallel()
	heard := regexp.MustCompile(`text-of-(\w+)`)
	for _, row := range []struct {
		name, script string
		want         []string
	}{
		{name: "CLAUDE.md comes first", script: "echo text-of-claude >CLAUDE.md", want: []string{"claude"}},
		{name: "AGENTS.md stands in", script: "true", want: []string{"agents"}},
		{name: "a link inside", script: "ln -s AGENTS.md CLAUDE.md", want: []string{"agents"}},
		{name: "a link outside", script: "ln -s ../secret.md CLAUDE.md", want: []string{"agents"}},
		{name: "a link loop", script: "ln -s CLAUDE.md CLAUDE.md", want: []string{"agents"}},
		{name: "a FIFO", script: "mkfifo CLAUDE.md", want: []string{"agents"}},
		{name: "an import loop", script: "echo @AGENTS.md @CLAUDE.md @AGENTS.md >CLAUDE.md", want: []string{"agents"}},
		{name: "imports outside", script: `ln -s .. u; echo @../secret.md @u/secret.md "@$PWD/u/secret.md" >CLAUDE.md`},
		{name: "a closed file", script: "echo text-of-key >.env; ln -s .env a.md; echo @.env @a.md >CLAUDE.md"},
		{name: "an import in code", script: "echo '` @AGENTS.md `' >CLAUDE.md"},
	} {
		top := probetest.Dir(t)
		probetest.Put(t, top+"/secret.md", "text-of-secret")
		probetest.Put(t, top+"/clone/AGENTS.md", "text-of-agents")
		probetest.Put(t, top+"/clone/.claude/rules/a.md", "text-of-rule")
		probetest.Shell(t, top+"/clone", row.script)
		var instructions claude.Instructions
		err := instructions.AddCheckout(top+"/clone", func(path string) bool { return filepath.Base(path) == ".env" })
		var got []string
		for _, match := range heard.FindAllStringSubmatch(instructions.Text(), -1) {
			got = append(got, match[1])
		}
		if err != nil || !slices.Equal(got, row.want) {
			t.Errorf("%s: got %q, %v; want %q", row.name, got, err, row.want)
		}
	}
}

func TestInstructionsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	dir := probetest.Dir(t)
	probetest.Put(t, dir+"/CLAUDE.md", strings.Repeat("x", 9<<20))
	var instructions claude.Instructions
	err := instructions.AddCheckout(dir, func(string) bool { return false })
	if err == nil || !strings.Contains(err.Error(), "limit of 8 MiB") {
		t.Errorf("got %v", err)
	}
}
