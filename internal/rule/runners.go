package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// runners start whatever command or code follows them. find, eval, exec, source,
// watch and setsid are absent: Claude Code lets no wildcard allow what they would run.
var runners = []string{
	"sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh",
	"python", "node", "ruby", "perl", "php", "lua", "osascript", "tsx", "ts-node", "sed",
	"command", "stdbuf", "env", "xargs", "timeout", "nohup", "nice", "time", "parallel", "sudo", "doas", "su", "ssh",
	"claude", "npx", "bunx", "uvx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun run",
	"deno run", "deno eval", "uv run", "poetry run", "pipenv run", "pipx run", "conda run", "bundle exec", "go run",
	"docker run", "docker exec", "podman run", "git -c",
}

// exactOnlyRunners run a command among their arguments too, but only under an exact rule.
var exactOnlyRunners = []string{".", "builtin", "eval", "exec", "find", "flock", "ionice", "setsid", "source", "watch"}

// Runners returns the programs and subcommands that run whatever follows them, such as
// "sh" and "uv run".
func Runners() []string { return slices.Clone(runners) }

// Launches reports whether a command may run another that stands among its arguments.
func Launches(words []string) bool {
	if len(words) == 0 {
		return false
	}
	start := programName(path.Base(words[0])) + " " + strings.Join(words[1:min(len(words), 2)], " ") + " "
	begins := func(runner string) bool { return startsWithWords(start, runner) }
	return slices.ContainsFunc(runners, begins) || slices.ContainsFunc(exactOnlyRunners, begins)
}

// startsWithWords reports whether text starts with words and then a space.
func startsWithWords(text, words string) bool {
	rest, found := strings.CutPrefix(text, words)
	return found && strings.HasPrefix(rest, " ")
}

// programName drops the version from the name of a runner, as in python3.12.
func programName(word string) string {
	if name := strings.TrimRight(word, "0123456789."); slices.Contains(runners, name) {
		return name
	}
	return word
}

var (
	// skippedWord is a word that leaves open what a runner will run: an option, a
	// duration, an assignment or an opening quote.
	skippedWord = lazyregexp.New(`^(-.*|[0-9.]+[smh]?|\w+=.*|["'])$`)
	// inertOption is an option with which a runner runs nothing, or only the project's tests.
	inertOption = lazyregexp.New(`^(--version|--help|--check|--test|-[vVhl])$`)
	// verboseRunner is a runner to which -v and -l mean something else, and that still runs what follows.
	verboseRunner = lazyregexp.New(`^(\S*/)?((ba|da|z|k)?sh|python[0-9.]*|ruby|` +
		`env|time(out)?|xargs|ssh|(docker|podman) run) `)
)

// Runner returns the entry of [Runners] that r, as an allow, leaves open to any argument,
// or "". A rule for the whole of Bash, PowerShell or Monitor gives "sh".
func (r Rule) Runner() string {
	spec := r.Spec()
	switch {
	case r.IsWholeTool() && toolNamed(r.Tool()).Subject == CommandSubject:
		return runners[0]
	// No wildcard lets the PowerShell tool start another PowerShell.
	case !r.IsCommand(), r.Tool() == "PowerShell" && strings.HasPrefix(spec, "pwsh"):
		return ""
	}
	if prefix, ok := strings.CutSuffix(spec, ":*"); ok {
		spec = prefix + " *"
	}
	if head, _, wild := strings.Cut(strings.TrimSpace(spec), "*"); wild {
		return runnerAfter(head)
	}
	return ""
}

// runnerAfter returns the runner that a command can be if it starts with head.
func runnerAfter(head string) string {
	words := strings.Fields(head)
	isInert := func(word string) bool {
		if word == "-v" || word == "-l" {
			return !verboseRunner().MatchString(head)
		}
		return word[0] == '-' && inertOption().MatchString(word)
	}
	if slices.ContainsFunc(words, isInert) || strings.HasSuffix(head, "sh -n ") {
		return ""
	}
	unfinished := len(words) > 0 && !strings.HasSuffix(head, " ") && !skippedWord().MatchString(words[len(words)-1])
	if words = slices.DeleteFunc(words, skippedWord().MatchString); len(words) == 0 {
		return runners[0]
	}
	if dir, name := path.Split(words[0]); strings.HasSuffix(dir, "bin/") && name != "" {
		words[0] = name
	}
	words[0] = programName(words[0])
	start := strings.Join(words, " ")
	for _, runner := range runners {
		if runner == start || (strings.HasPrefix(runner, start) && (unfinished || runner[len(start)] == ' ')) {
			return runner
		}
	}
	return ""
}

// OpenRunner is [Rule.Runner] for an allow of the set. Denying the one subcommand that
// runs things closes a wider rule.
func (s *Set) OpenRunner(allow Rule) string {
	runner := allow.Runner()
	if strings.Contains(runner, " ") {
		if _, overruled := s.Overrules(ForPrefix(runner).WithTool(allow.Tool())); overruled {
			return ""
		}
	}
	return runner
}

// projectRunners run code from the folder that they are started in: its tests, or its build scripts.
var projectRunners = []string{
	"make", "just", "task", "mise", "rake", "tox", "nox", "pytest", "jest", "vitest", "mocha", "rspec", "phpunit",
	"ctest", "mvn", "gradle", "bazel", "sbt", "mix", "npm test", "npm run", "npm start", "npm ci", "npm install",
	"pnpm", "yarn", "bun", "deno test", "deno task", "go test", "go run", "go generate", "cargo test", "cargo run",
	"cargo build", "cargo check", "dotnet test", "dotnet run", "dotnet build", "swift test", "composer",
}

// RunsProjectCode reports whether r, as an allow, runs code that lies in the role's own folder.
func (r Rule) RunsProjectCode() bool {
	words, wildcard := r.Words()
	if len(words) == 0 {
		return r.IsCommand()
	}
	program := words[0]
	isInProject := strings.Contains(program, "/") && !path.IsAbs(program)
	launchesArgument := Launches(words) && len(words) > 1 && program != "sed" && program != "find"
	if isInProject || launchesArgument || r.Runner() != "" {
		return true
	}
	start := strings.Join(words, " ") + " "
	return slices.ContainsFunc(projectRunners, func(runner string) bool {
		return startsWithWords(start, runner) || (wildcard && strings.HasPrefix(runner, start))
	})
}
