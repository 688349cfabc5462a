package check

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// runners start whatever command or code follows them. find, eval, exec, source,
// watch and setsid are absent: Claude Code lets no wildcard allow what they would run.
var runners = strings.Split("sh,bash,dash,zsh,ksh,fish,pwsh,"+
	"python,node,ruby,perl,php,lua,osascript,tsx,ts-node,sed,"+
	"command,stdbuf,env,xargs,timeout,nohup,nice,time,parallel,sudo,doas,su,ssh,claude,"+
	"npx,bunx,uvx,npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun run,deno run,deno eval,"+
	"uv run,poetry run,pipenv run,pipx run,conda run,bundle exec,go run,"+
	"docker run,docker exec,podman run,git -c", ",")

var (
	// aside is a word that leaves open what a runner will run: an option, a
	// duration, an assignment or an opening quote.
	aside = regexp.MustCompile(`^(-.*|[0-9.]+[smh]?|\w+=.*|["'])$`)
	// inert is an option with which a runner runs nothing, or only the project's tests.
	inert = regexp.MustCompile(`^(--version|--help|--check|--test|-[vVhl])$`)
	// goesOn is a runner to which -v and -l mean something else, and that still runs what follows.
	goesOn = regexp.MustCompile(`^(\S*/)?((ba|da|z|k)?sh|python[0-9.]*|ruby|env|time(out)?|xargs|ssh|(docker|podman) run) `)
)

// runnerIn returns the runner that a command pattern leaves open to any argument.
func runnerIn(spec string) string {
	if prefix, ok := strings.CutSuffix(spec, ":*"); ok {
		spec = prefix + " *"
	}
	head, _, wild := strings.Cut(strings.TrimSpace(spec), "*")
	words := strings.Fields(head)
	stops := func(word string) bool {
		return inert.MatchString(word) && (word != "-v" && word != "-l" || !goesOn.MatchString(head))
	}
	if !wild || slices.ContainsFunc(words, stops) || strings.HasSuffix(head, "sh -n ") {
		return ""
	}
	unfinished := len(words) > 0 && !strings.HasSuffix(head, " ") && !aside.MatchString(words[len(words)-1])
	if words = slices.DeleteFunc(words, aside.MatchString); len(words) == 0 {
		return runners[0]
	}
	if dir, name := path.Split(words[0]); strings.HasSuffix(dir, "bin/") && name != "" {
		words[0] = name
	}
	if name := strings.TrimRight(words[0], "0123456789."); slices.Contains(runners, name) {
		words[0] = name
	}
	start := strings.Join(words, " ")
	if !unfinished {
		start += " "
	}
	for _, runner := range runners {
		if strings.HasPrefix(runner+" ", start) {
			return runner
		}
	}
	return ""
}

func checkRunsAnything(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	if how := opensUp(rc, r); how != "" {
		rc.report(cause(RunsAnything, pos, "allow %s runs %s, so no deny holds", r, how).
			hint("allow the scripts or subcommands that the role needs, each by name"))
	}
}

// opensUp says how an allow would let the role run anything, or "" if it would not.
func opensUp(rc *roleChecker, r rule.Rule) string {
	spec := r.Spec()
	if !r.IsCommand() {
		return ""
	}
	if spec == "" || spec == "*" {
		return "any command"
	}
	runner := rc.runners.Get(spec, runnerIn)
	// Denying the one subcommand that runs things closes a wider rule.
	if runner == "" || strings.Contains(runner, " ") && rc.denies(withSpec(r.Tool(), runner+" *")) {
		return ""
	}
	// No wildcard lets the PowerShell tool start another PowerShell.
	if r.Tool() == "PowerShell" && strings.HasPrefix(spec, "pwsh") {
		return ""
	}
	return "any code through " + runner
}
