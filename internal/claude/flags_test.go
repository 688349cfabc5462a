package claude_test

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/verify/probe/probetest"
)

// flagSpec matches a flag's names and its values, as in "-r, --resume [value]".
const flagSpec = `(-[\w-]+(?:, -[\w-]+)*)( <[^>]+>| \[[^\]]+\])?`

// wantInTable requires that fleet knows each flag that pattern finds, and how many values it takes.
func wantInTable(t *testing.T, pattern string, text []byte) {
	t.Helper()
	matches := regexp.MustCompile(pattern).FindAllSubmatch(text, -1)
	if len(matches) < 50 {
		t.Fatalf("found only %d flags", len(matches))
	}
	valueName := regexp.MustCompile(`[^<>\[\].]`)
	for _, match := range matches {
		want := valueName.ReplaceAllString(string(match[2]), "")
		for name := range strings.SplitSeq(string(match[1]), ", ") {
			if got, known := claude.FlagShape(name); !known || got != want {
				t.Errorf("%s takes %q; in the table: %v, as %q", name, want, known, got)
			}
		}
	}
}

func askBuild(t *testing.T, build probetest.Build, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), build.Path, args...)
	cmd.Dir = probetest.Dir(t)
	cmd.Env = probetest.StartModel(t).Environment(cmd.Dir, probetest.ShortDir(t))
	output, _ := cmd.CombinedOutput() // The text says how it went.
	return output
}

func readProgram(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func between(t *testing.T, text []byte, from, to string) []byte {
	t.Helper()
	_, rest, _ := bytes.Cut(text, []byte(from))
	part, _, found := bytes.Cut(rest, []byte(to))
	if !found {
		t.Fatalf("found no text between %s and %s", from, to)
	}
	return part
}

func TestTheTableHoldsEveryFlagInTheHelp(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		wantInTable(t, `(?m)^  `+flagSpec, askBuild(t, build, "--help"))
	})
}

// The older build holds its source as text, so each hidden flag can be read there.
func TestTheTableHoldsEveryFlagThatTheOlderBuildDefines(t *testing.T) {
	t.Parallel()
	program := readProgram(t, probetest.Find(t, probetest.Old).Path)
	source := between(t, program, `.name("claude").description(`, `"run_main_options_built"`)
	wantInTable(t, `(?:\.option|new \w+)\("`+flagSpec+`"`, source)
}

// The newer build holds only its strings, among them the flags of its subcommands and of other
// programs. So it is asked which of those take a value. Such a flag takes the --name after it, which
// would otherwise have hidden the bad --output-format that names the flag.
func TestTheTableHoldsEveryHiddenFlagWithAValue(t *testing.T) {
	t.Parallel()
	build := probetest.Find(t, probetest.New)
	withValue := regexp.MustCompile(`--[a-z][\w-]* <`)
	args := []string{"--no-such-flag"}
	for _, match := range withValue.FindAll(readProgram(t, build.Path), -1) {
		name := strings.TrimSuffix(string(match), " <")
		if _, known := claude.FlagShape(name); !known {
			args = append(args, name, "--name", "--output-format="+name)
		}
	}
	// This known flag comes last, to show that the build would have named an earlier one.
	args = append(args, "--workload", "--name", "--output-format=--workload")
	if output := askBuild(t, build, args...); !bytes.Contains(output, []byte("'--workload' is invalid")) {
		t.Errorf("the build takes a flag that the table lacks: %s", output)
	}
}

func TestTheTableHoldsEveryFlagThatTheAgentSDKPasses(t *testing.T) {
	t.Parallel()
	source := between(t, readProgram(t, probetest.SDK(t)), `["--output-format","stream-json"`, "Spawning Claude Code")
	matches := regexp.MustCompile(`"(--[\w-]+)`).FindAllSubmatch(source, -1)
	if len(matches) < 30 {
		t.Fatalf("found only %d flags", len(matches))
	}
	for _, match := range matches {
		if _, known := claude.FlagShape(string(match[1])); !known {
			t.Errorf("the table lacks %s", match[1])
		}
	}
}
