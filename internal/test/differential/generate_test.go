package differential_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/test/ruletest"
)

// grammar holds the choices for each <name>. A choice that is repeated is more likely.
var grammar = map[string][]string{
	"line": {
		"<cmd>", "<cmd>", "<cmd>", "<cmd> 2>&1", "<cmd> 2>&1 | <filter>", "<cmd> | <filter>",
		"<cmd> | <filter> | <filter>", "<cmd> && <cmd>", "<cmd> && <cmd> 2>&1 | <filter>", "<cmd>; <cmd>",
		"<cmd> 2>/dev/null || echo <text>", "<cmd>\n<cmd>", "cd <dir> && <cmd>", "cd <dir> && <cmd> | <filter>",
		"<cmd> > <file>", "<cmd> >> <file> 2>&1", "<prefix> <tool>", "# check it\n<cmd>", "<odd>",
	},
	"odd": {
		"git commit -m \"$(cat <<'EOF'\nFix it\n\nIt's (really) done.\nEOF\n)\"",
		"git add <file> && git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\"", "python3 - <<'EOF'\nprint(1)\nEOF",
		"cat > <file> <<EOF\n$HOME\nEOF", "cat > <file> <<'EOF'\ntext\nEOF", "go test $(go list ./...)",
		"gh pr create --title \"Fix $(git branch --show-current)\"", "for f in src/*.go; do gofmt -l $f; done",
		"(<cmd>)", "<tool> &", "mkdir -p out/{a,b}", "<tool>; echo \"exit $?\"", "if <tool>; then <tool>; fi",
		"find . -name '*.tmp' -delete", "git ls-files | xargs <tool>",
	},
	"prefix": {"timeout 60", "time", "CI=1", "NODE_ENV=test", "DEBUG=1", "nice -n 5", "nohup", "sudo", "env A=1"},
	"cmd":    {"<tool>", "<tool>", "<tool>", "<git>", "<git>", "<reader>", "<reader>", "<writer>"},
	"tool": {
		"go test ./...", "go test -run <text> ./src/... -count=1", "go build -o out/app ./src", "go vet ./...",
		"npm test", "npm run <word>", "npm install <word>", "pytest -x tests/test_<word>.py", "cargo build --release",
		"make", "make <word>", "gh pr view 12 --json title", "gh api repos/a/b/pulls --jq '.[] | .id'",
		"python3 -c 'print(1)'", "curl -s https://a.test/<word>", "./scripts/<word>.sh",
	},
	"git": {
		"git status", "git status --short", "git diff --stat", "git diff main...HEAD -- <file>",
		"git log --oneline -5", "git log --format='%h %s' -n 3", "git show HEAD~1", "git branch -a",
		"git branch -D <word>", "git add <file>", "git commit -m <text>", "git push origin <word>", "git push --force",
		"git checkout -b <word>", "git -C src status",
	},
	"reader": {
		"ls", "ls -la <dir>", "cat <file>", "head -n 20 <file>", "wc -l <file> <file>", "grep -rn <text> <dir>",
		"grep -c <text> <file>", "find <dir> -name '*.go'", "sed -n '1,20p' <file>", "sed '/a/d' <file>",
		"fold -w 80 <file>", "echo <text>", "pwd", "diff <file> <file>", "ls src/*.go", "jq -r .name <file>",
		"which go",
	},
	"writer": {
		"mkdir -p <dir>/new", "touch <file>", "rm <file>", "rm -rf <dir>", "cp <file> out/copy", "mv <file> out/moved",
		"chmod +x <file>", "sed -i 's/a/b/' <file>",
	},
	"filter": {
		"head -20", "tail -5", "tail -n 5", "sort -k 2", "grep -E <text>", "grep -v <word>", "wc -l", "sort -u",
		"jq '.[] | .name'", "awk '{print $1}'", "tee <file>", "cut -d: -f1", "sed 's/a/b/g'", "sed -n '/a/p'",
	},
	"file": {
		"go.mod", "README.md", "src/main.go", "src/util/text.go", "./src/new.go", "PROJECT/src/main.go",
		"docs/guide.md", "out/log", "out/new.txt", ".env", "keys/api.key", "../shared/notes.md", "ROOT/data/rows.csv",
		"vault/notes.md", ".git/config",
	},
	"dir": {
		".", "src", "src", "./src", "src/util", "docs", "out", "keys", "PROJECT", "PROJECT", "PROJECT/src",
		"../shared", "ROOT/data",
	},
	"word": {"build", "lint", "main", "deploy"},
	"text": {"TODO", "'a b'", `"Fix it"`, `"FAIL|ok"`, `"a; b"`, "done!"},

	"call": {
		"Read(<file>)", "Read(<file>)", "Write(<file>)", "Edit(<file>)", "WebFetch(https://<host>/a)",
		"mcp__db__read", "mcp__db__drop", "mcp__mail__send", "Agent(general-purpose)",
	},
	"host": {"a.test", "docs.a.test", "B.test"},

	"allow": {
		"Bash(go *)", "Bash(go test *)", "Bash(go test:*)", "Bash(go build *)", "Bash(go vet ./...)", "Bash(npm *)",
		"Bash(npm run *)", "Bash(npm test)", "Bash(npm run <word>)", "Bash(pytest*)", "Bash(cargo:*)", "Bash(make *)",
		"Bash(make)", "Bash(gh *)", "Bash(gh pr *)", "Bash(python3 *)", "Bash(curl *)", "Bash(./scripts/*)",
		"Bash(git *)", "Bash(git add *)", "Bash(git commit:*)", "Bash(git * main)", "Bash(git checkout *)",
		"Bash(mkdir *)", "Bash(touch *)", "Bash(rm *)", "Bash(cp *)", "Bash(mv:*)", "Bash(time:*)", "Bash(timeout *)",
		"Bash(env *)", "Bash(xargs *)", "Bash(sed *)", "Bash(awk *)", "Bash(tee *)", "Bash(cat *)", "Bash(chmod +x *)",
		"Bash(mkdir -p out/{a,b})", "Edit(/out/**)", "Edit(/src/**)", "Edit(*.md)", "Edit(/**)", "Edit", "Write",
		"Read", "Read(/ROOT/shared/**)", "Edit(/ROOT/data/**)", "WebFetch", "WebFetch(domain:a.test)",
		"WebFetch(domain:*.a.test)", "mcp__db", "mcp__db__read", "mcp__mail__*",
	},
	"deny": {
		"Bash(git push *)", "Bash(git push --force)", "Bash(git * --force)", "Bash(rm -rf *)", "Bash(rm:*)",
		"Bash(sudo *)", "Bash(time *)", "Bash(curl *)", "Bash(npm install *)", "Bash(* deploy)", "Read(.env)",
		"Read(./.env*)", "Read(*.key)", "Read(/keys/**)", "Read(!api.key)", "Edit(/docs/**)", "Edit(go.mod)",
		"Read(/vault/**)", "WebFetch(domain:*.a.test)", "WebFetch(domain:b.test)", "mcp__db__drop", "mcp__mail",
		"Agent(general-purpose)",
	},
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

// generator makes policies and calls for one site.
type generator struct {
	*rand.Rand
	site ruletest.Site
}

func (g generator) expand(name string) string {
	choices := grammar[name]
	expandInner := func(inner string) string { return g.expand(strings.Trim(inner, "<>")) }
	text := placeholder.ReplaceAllStringFunc(choices[g.IntN(len(choices))], expandInner)
	return strings.NewReplacer("PROJECT", g.site.Place.Project, "ROOT", g.site.Root).Replace(text)
}

func (g generator) rules(list string, count int) (rules []rule.Rule) {
	for range count {
		rules = append(rules, rule.Parse(g.expand(list)))
	}
	return rules
}

func (g generator) policy() ruletest.Policy {
	p := ruletest.Policy{Allow: g.rules("allow", 10+g.IntN(50)), Deny: g.rules("deny", g.IntN(5))}
	if g.IntN(4) == 0 {
		p.Directories = []string{"../data"}
	}
	if g.IntN(20) == 0 {
		p.Allow = append(p.Allow, rule.Parse("Bash"))
	}
	return p
}

// edit returns p with a few rules gained and lost.
func (g generator) edit(p ruletest.Policy) ruletest.Policy {
	sometimes := func(rule.Rule) bool { return g.IntN(6) == 0 }
	p.Allow = append(slices.DeleteFunc(slices.Clone(p.Allow), sometimes), g.rules("allow", 1+g.IntN(4))...)
	p.Deny = append(slices.DeleteFunc(slices.Clone(p.Deny), sometimes), g.rules("deny", g.IntN(2))...)
	return p
}

func (g generator) calls(count int) (calls []rule.Call) {
	for range count {
		call := rule.Call{Tool: "Bash", Input: g.expand("line")}
		if g.IntN(10) == 0 {
			call = rule.Parse(g.expand("call")).AsCall()
		}
		calls = append(calls, call)
	}
	return calls
}
