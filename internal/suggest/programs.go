package suggest

import (
	"strings"
	"sync"
)

// program is what fleet knows of a program's command line. A form that is not listed
// earns no wildcard, so a gap in this table costs a narrower rule and never a wider one.
type program struct {
	// open lists the starts that may be followed by anything, with commas between them.
	// No form that is meant to destroy or publish begins with one. If a start has an option that runs another
	// program or publishes, package rule must list that option, so that the wildcard is closed or withheld.
	// A start may hold:
	//
	//	ANY   nothing: the program's name is enough
	//	TASK  the name of a harmless task, such as test:unit
	//	NAME  a plain word that does not speak of secrets
	//	KINDS kinds of resource other than secrets, such as pods,svc
	open string
	// runs lists the starts that are followed by another command, which is judged by itself.
	runs string
	// options are those that may stand before a subcommand. One that ends in
	// = takes a value. After any other, fleet could mistake a value for the subcommand.
	options string
	// exactOnly is whether the program has subcommands or goals, none of which earns a wildcard.
	exactOnly bool
	// scripts is whether the first plain word is a file to run.
	scripts bool
}

const (
	nodeTasks   = "run TASK, run-script TASK, TASK, ls, why"
	pipQueries  = "list, show, freeze, check, index versions"
	dockerViews = "ps, images, logs, version, info, stats, top, port, history, image ls, " +
		"container ls, network ls, volume ls, " +
		"compose ps, compose logs, compose ls"
)

// programs holds each program under its own name.
var programs = sync.OnceValue(func() map[string]program { return byName(programGroups) })

// programGroups is keyed by the program's names, with spaces between them.
var programGroups = map[string]program{
	"git": {
		open: "add, blame, cat-file, check-ignore, checkout -b, cherry, cherry-pick, commit, config --get, " +
			"config --list, count-objects, describe, diff, diff-tree, fetch, for-each-ref, log, ls-files, " +
			"ls-remote, ls-tree, merge, merge-base, merge-tree, name-rev, range-diff, reflog show, " +
			"remote get-url, remote show, rev-list, rev-parse, revert, shortlog, show, show-ref, stash apply, " +
			"stash list, stash pop, stash push, stash show, status, submodule status, switch -c, worktree list",
		options: "-C= --no-pager --no-optional-locks",
	},
	"gh": {
		open: "issue comment, issue create, issue list, issue status, issue view, label list, pr checks, " +
			"pr comment, pr create, pr diff, pr edit, pr list, pr ready, pr status, pr view, release list, " +
			"release view, repo list, repo view, run list, run view, run watch, search, workflow list, workflow view",
		options: "-R= --repo=",
	},
	"glab": {open: "ci list, ci status, ci trace, ci view, issue list, issue view, mr diff, mr list, mr view"},
	"hg":   {open: "add, annotate, commit, diff, log, status"},
	"jj":   {open: "diff, log, show, st, status", options: "--no-pager"},

	"go": {
		open: "build, doc, fmt, generate, list, mod download, mod graph, mod tidy, mod verify, mod why, test, " +
			"tool cover, version, vet",
		runs:    "run",
		options: "-C= -race -tags=",
	},
	"golangci-lint": {open: "fmt, help, linters, run, version"},
	"cargo": {
		open: "audit, bench, build, check, clippy, deny check, doc, expand, fmt, " +
			"llvm-cov, metadata, nextest list, nextest run, search, test, tree",
		options: "+stable +nightly +beta -q --quiet --locked --offline --release --bin= -p= --package=",
	},

	"npm": {open: nodeTasks, runs: "exec", options: "--prefix= -w= --workspace= --workspaces -s --silent --"},
	"pnpm": {
		open:    nodeTasks,
		runs:    "exec, dlx, ANY",
		options: "--filter= -F= -C= --dir= -r --recursive -w -s --silent",
	},
	"yarn": {
		open:    nodeTasks + ", workspace NAME TASK, workspace NAME run TASK",
		runs:    "exec, dlx, ANY",
		options: "--cwd= -s --silent",
	},
	"bun":        {open: "run TASK, TASK, pm ls", runs: "x, run", options: "--cwd= --filter= --bun --silent"},
	"deno":       {open: "check, doc, fmt, info, lint, task TASK"},
	"npx bunx":   {runs: "ANY", options: "-y --yes --no --no-install --bun"},
	"biome":      {open: "check, ci, format, lint"},
	"playwright": {open: "test"},
	"turbo nx":   {exactOnly: true},

	"python pypy": {runs: "-m", scripts: true, options: "-u -B -I -W= -X="},
	"uv": {
		runs: "run, tool run",
		options: "--directory= --project= --package= --with= --extra= --group= --python= -p= " +
			"--all-extras --dev --frozen --locked --no-sync -q --quiet",
	},
	"uvx":                       {runs: "ANY"},
	"poetry":                    {open: "build, check, install, lock, show", runs: "run"},
	"pdm pipenv rye":            {runs: "run"},
	"pip":                       {open: pipQueries},
	"ruff":                      {open: "check, format, rule"},
	"coverage":                  {open: "html, json, report, xml", runs: "run -m"},
	"pre-commit prek":           {open: "run"},
	"node tsx ts-node":          {scripts: true},
	"ruby":                      {scripts: true, options: "-I= -Itest -Ilib -w"},
	"php":                       {scripts: true},
	"perl lua Rscript":          {scripts: true},
	"sh bash dash zsh ksh fish": {scripts: true, options: "-e -x"},

	"bundle":   {open: "check, info, install, list, outdated, show", runs: "exec"},
	"rails":    {open: "routes, test, test:system"},
	"gem":      {open: "contents, info, list, search, which"},
	"composer": {open: "outdated, show, run TASK, run-script TASK, TASK"},
	"mix":      {open: "credo, deps.get, dialyzer, TASK"},
	"dotnet":   {open: "format"},
	"zig":      {open: "fmt"},

	"dart flutter": {open: "analyze, format, pub get, test"},
	"mise":         {open: "ls, tasks ls", runs: "exec --, x --"},

	// Any goal may follow an option, so even "mvn test -*" would take in "mvn test -q deploy".
	"make gmake ninja just task rake mvn mvnw mvnd gradle gradlew sbt ant lein": {exactOnly: true},
	// These have too many options that name a compiler, a wrapper or a runtime for denies to close them.
	"bazel bazelisk cabal cmake meson podman stack swift ty": {exactOnly: true},

	"docker":         {open: dockerViews, options: "-f= --file= -p= --profile="},
	"docker-compose": {open: "logs, ps", options: "-f= --file= -p= --profile="},
	"kubectl oc": {
		open: "api-resources, describe KINDS, diff, events, explain, get KINDS, kustomize, logs, " +
			"rollout history, rollout status, top, version, wait",
		options: "-n= --namespace= --context=",
	},
	"helm": {
		open:    "history, lint, list, search, show, status, template, version",
		options: "-n= --namespace=",
	},
	"terraform tofu": {open: "fmt, graph, plan, state list, validate, version", options: "-chdir="},
	"systemctl": {
		open:    "cat, is-active, is-enabled, list-timers, list-units, status",
		options: "--user --no-pager",
	},

	"chmod":   {open: "+x"},
	"command": {open: "-v"},

	// These test, check, format or compile, whatever they are given.
	"pytest unittest py_compile mypy flake8 pylint black isort bandit " +
		"jest vitest tsc vue-tsc svelte-check eslint oxlint prettier stylelint markdownlint markdownlint-cli2 " +
		"gofmt gofumpt goimports staticcheck govulncheck rustfmt " +
		"brakeman rspec rubocop standardrb phpunit pest phpstan " +
		"clang-format ktlint swiftlint " +
		"shellcheck shfmt yamllint actionlint hadolint tflint ansible-lint": {open: "ANY"},
	// These change nothing that exists. Claude Code checks the paths of those that read or make files.
	"basename cat cut df diff dirname du echo file grep head jq ls mkdir printf ps rg sleep stat tail " +
		"touch tr tree wc which": {open: "ANY"},

	// These have no subcommands, and take options that run a program or send data.
	"ava cc c++ gcc g++ clang clang++ clang-tidy cppcheck ctest cucumber javac javap mocha pyright rustc": {},
	// What follows these is a file, a host or a database.
	"awk chown cp curl dd find gawk install ln mongo mongosh mv mysql nc open psql redis-cli rm rmdir " +
		"rsync scp sed sqlite tar tee unzip wget xargs zip": {},
}

func byName(table map[string]program) map[string]program {
	each := map[string]program{}
	for names, p := range table {
		for name := range strings.FieldsSeq(names) {
			each[name] = p
		}
	}
	return each
}
