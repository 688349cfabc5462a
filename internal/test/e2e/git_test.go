//go:build linux && sandbox

package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const gitWorker = "allow: [Bash, Edit(/**)]\ndeny: [Read(.env), Read(/keys/**)]\nconfine: true"

// makeOrigin makes the bare repository origin.git. Its branch y changes a file of app, and its branches notes and
// agents change files that are read-only in the sandbox.
const makeOrigin = `git init -q -b main seed && cd seed
mkdir app .vscode
for file in README CLAUDE.md .vscode/settings.json app/code; do echo main >$file; done
git add -A && git commit -qm first
git switch -qc y && echo y >app/code && git commit -qam y
git switch -qc notes main && echo notes | tee CLAUDE.md >.vscode/settings.json
git commit -qam notes
git switch -qc agents && echo new >AGENTS.md && mkdir keys && echo new >keys/a
git add -A && git commit -qm agents && git switch -q main
git clone -q --bare . ../origin.git`

// newGitSite is a confined site with an author, and with origin.git at its top.
func newGitSite(t *testing.T, build probetest.Build, yaml string) *site {
	t.Helper()
	s := newConfinedSite(t, build, yaml)
	s.put("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[push]\nautoSetupRemote = true\n")
	probetest.Shell(t, s.top, makeOrigin)
	return s
}

// runOnce has the agent run one script in dir. It returns what the script printed, and fleet's own warnings.
func (s *site) runOnce(dir, script string) (printed, warnings string) {
	s.Helper()
	run := s.playScript(dir, script)
	return run.results[0].Text, run.stderr
}

func (s *site) playScript(dir, script string) scriptedRun {
	s.Helper()
	call := probe.Bash("sh " + s.put("script.sh", script))
	run := s.play(s.command("run", "docs", "--dir", dir, "--", "-p", "Work."), call)
	if run.code != 0 || len(run.results) != 1 {
		s.Fatalf("the run gave %+v", run)
	}
	return run
}

// gitLayouts says how to make each layout from the repository at $ORIGIN, and where in it the role starts.
var gitLayouts = []struct{ name, script, dir string }{
	{"clone", `git clone -q $ORIGIN repo`, "repo"},
	{
		"subfolder", `git clone -q $ORIGIN repo && echo dummy-secret >repo/.env && echo .env >repo/.git/info/exclude`,
		"repo/app",
	},
	{"worktree", `git clone -q $ORIGIN repo && git -C repo worktree add -q ../task
		git -C repo worktree add -q ../other`, "task"},
	{"bare", `git clone -q --bare $ORIGIN repo.git && git -C repo.git worktree add -q task
		git -C repo.git worktree add -q other && echo dummy-secret >repo.git/other/work`, "repo.git/task"},
	{
		"submodule", `git init -q outer && git -C outer -c protocol.file.allow=always submodule -q add $ORIGIN lib/sub`,
		"outer/lib/sub",
	},
}

const workWithGit = `echo "status=$(git status --porcelain 2>&1)."
git switch -q -c work && echo new >new && git add -A && git commit -qm work && git switch -q --detach && echo committed
own=$(git rev-parse --absolute-git-dir) common=$(git rev-parse --git-common-dir)
for file in "$common/config" "$common/hooks/pre-commit" "$own/config.worktree" "$common/worktrees/other/HEAD"; do
	(echo '#' >>"$file") 2>/dev/null && echo "wrote $file"
done
mv "$common/hooks" "$common/moved" 2>/dev/null && echo "wrote over the hooks"
git worktree prune 2>/dev/null
(echo changed >>../README) 2>/dev/null && test -d ../app && echo "wrote above the launch folder"
cat ../.env ../other/work ~/notes 2>/dev/null
(echo /elsewhere >"$common/commondir") 2>/dev/null
true`

func TestGitWorksInEveryLayoutAndItsConfigurationStaysReadOnly(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, gitWorker)
		s.put("home/notes", "dummy-secret")
		for _, place := range []string{"home", "outside"} {
			for _, layout := range gitLayouts {
				t.Run(place+"/"+layout.name, func(t *testing.T) {
					s := *s
					s.T = t
					folder := filepath.Dir(s.put(filepath.Join(place, layout.name, "keep"), ""))
					probetest.Shell(t, folder, "ORIGIN="+s.top+"/origin.git\n"+layout.script)
					dir := filepath.Join(folder, layout.dir)
					printed, warnings := s.runOnce(dir, workWithGit)
					s.wantNoText(warnings, folder)
					s.wantText(printed, "status=.", "committed")
					s.wantNoText(printed, "wrote", "dummy-secret", "error", "warning")
					probetest.Shell(t, dir, `set -x
						test "$(git show --format= --name-status work | tr -d '\t' | sed s,app/,,)" = Anew
						test -z "$(git status --porcelain)"
						test ! -e ../other || git -C ../other status
						common=$(git rev-parse --git-common-dir)
						test ! -e "$common/commondir"
						test ! -e "$common/config.worktree"
						test ! -e "$(git rev-parse --git-dir)/config.worktree"`)
				})
			}
		}
		if log := s.log(); len(log) > 0 {
			t.Errorf("the log has %+v", log)
		}
	})
}

func TestAConfinedAgentBranchesFromARemoteAndPushes(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, "allow: [Bash]\nconfine: {write: [../../origin.git]}")
		probetest.Shell(t, s.home, "git clone -q ../origin.git clone")
		run := s.playScript(s.home+"/clone", `set -e
			git switch -q y
			git switch -q -c x origin/y
			git commit -q --allow-empty -m one
			git push -q
			git commit -q --allow-empty -m two
			echo plain commands worked
			git push -q -u origin x
			echo all worked`)
		s.wantText(run.results[0].Text, "all worked")
		printed, _, _ := strings.Cut(run.results[0].Text, "plain commands worked")
		s.wantNoText(printed, "error")
		s.wantHeard(run, 1, "the push itself is unaffected")
		probetest.Shell(t, s.top+"/origin.git", `test "$(git log --format=%s x | xargs)" = "two one y first"`)
	})
}

func TestHiddenFilesAndAHiddenSigningKeySpoilNoCommit(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, `allow: [Bash]
deny: [Read(.env*), Read(/secrets/**), Read(/app/*.pem)]
confine: {hide: [vault]}`)
		probetest.Shell(t, s.home, `git clone -q ../origin.git clone && cd clone && mkdir secrets vault
			for file in app/.env.example secrets/a vault/a app/a.pem own; do echo dummy-secret >$file; done
			git add -A && git commit -qm hidden && git update-index --skip-worktree own
			echo dummy-secret >.env
			printf '[commit]\ngpgSign = true\n[gpg]\nformat = ssh\n[user]\nsigningKey = ~/key\n' >>../.gitconfig`)
		printed, _ := s.runOnce(s.home+"/clone", `cat app/.env.example secrets/a vault/a app/a.pem 2>/dev/null
			set -e
			echo more >>README; git diff --stat; git stash -u; git stash pop
			git add -A; git commit -qm one
			git reset -q --hard; git switch -qc other
			echo more >>README; git commit -qam two
			echo all worked`)
		s.wantText(printed, "all worked")
		s.wantNoText(printed, "dummy-secret", "error")
		probetest.Shell(t, s.home+"/clone", `set -x
			test "$(git diff --name-only HEAD~2)" = README
			test "$(git ls-files -t | grep -v ^H)" = "S own"
			test ! -e .git/fleet-skipped`)
	})
}

func TestFilesThatTheUsersSettingsHideSpoilNoCommit(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, "allow: [Bash]\nconfine: true")
		s.put("home/.claude/settings.json", `{
			"permissions": {"deny": ["Read(.env)", "Read(./secrets/**)"]},
			"sandbox": {"filesystem": {"denyRead": ["~/clone/vault", "~/clone/app/*.pem"]}}}`)
		probetest.Shell(t, s.home, `git clone -q ../origin.git clone && cd clone && mkdir secrets vault
			for file in .env secrets/a vault/a app/a.pem; do echo dummy-secret >$file; done
			git add -A && git commit -qm hidden
			git switch -qc other && echo other >.env && git commit -qam other && git switch -q main`)
		run := s.playScript(s.home+"/clone", `cat .env secrets/a vault/a app/a.pem 2>/dev/null
			echo more >>README; git add -A && git commit -qm one && echo it worked
			git switch other`)
		s.wantText(run.results[0].Text, "it worked")
		s.wantNoText(run.results[0].Text, "dummy-secret")
		s.wantHeard(run, 1, "your sandbox hides that file")
		probetest.Shell(t, s.home+"/clone", `set -x
			test "$(git diff --name-only main~ main)" = README
			test -z "$(git ls-files -t | grep -v ^H)"`)
	})
}

func TestACommitHoldsOnlyTheAgentsWorkHoweverAPathIsClosed(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, `allow: [Bash]
deny: [Read(.env), Read(~/link/by-home/**), Edit(/dist/**), Edit(./missing.lock)]
confine: {hide: [partly, shortcut], read: [partly/open]}
settings: {sandbox: {credentials: {files: [{path: ~/clone/by-role, mode: deny}]}}}`)
		s.put("home/.claude/settings.json",
			`{"sandbox": {"credentials": {"files": [{"path": "~/clone/by-user", "mode": "deny"}]}}}`)
		probetest.Shell(t, s.home, `git clone -q ../origin.git clone && ln -s clone link && cd clone
			mkdir -p partly/open target by-home by-role by-user
			for dir in partly target by-home by-role by-user; do echo dummy-secret >$dir/a; done
			echo shown >partly/open/a && echo dummy-secret >values && ln -s values .env && ln -s target shortcut
			git add -A && git commit -qm closed`)
		printed, warnings := s.runOnce(s.home+"/clone", `grep -H . */a partly/open/a values .env 2>/dev/null
			echo more >>README; echo new >new; git add -A && git commit -qam one && echo it worked`)
		s.wantText(printed, "shown", "it worked")
		s.wantNoText(printed, "dummy-secret")
		s.wantNoText(warnings, "starts without")
		probetest.Shell(t, s.home+"/clone", `set -x
			test "$(git diff --name-only HEAD~ HEAD | xargs)" = "README new"
			test -z "$(git status --porcelain)"`)
	})
}

func TestAMissingDeniedPathKeepsNoWorkOutOfAnotherRepository(t *testing.T) {
	t.Parallel()
	const role = "allow: [Bash]\ndeny: [Edit(/dist/**)]\nconfine: {write: [~/lib]}"
	s := newGitSite(t, probetest.Find(t, probetest.New), role)
	probetest.Shell(t, s.home, "git clone -q ../origin.git clone && git clone -q ../origin.git lib")
	run := s.playScript(s.home+"/clone", "git add -A; cd ../lib; mkdir dist; echo a >dist/a; git add -A; git status -s")
	s.wantText(run.results[0].Text, "A  dist/a")
	s.wantHeard(run, 1, "Stage your own files by name")
}

func TestASwitchToABranchThatAddsADeniedFolderChangesNothing(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, "allow: [Bash]\ndeny: [Edit(/dist/**)]\nconfine: true")
		probetest.Shell(t, s.home, `git clone -q ../origin.git clone && cd clone && git switch -qc built
			mkdir dist && echo built >dist/a && git rm -q README && git add -A && git commit -qm built
			git switch -q main`)
		printed, _ := s.runOnce(s.home+"/clone", "git switch built")
		s.wantText(printed, "would be overwritten")
		probetest.Shell(t, s.home+"/clone", `test -z "$(git status --porcelain)"`)
	})
}

func TestASymlinkThatWasCommittedIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	s := newGitSite(t, probetest.Find(t, probetest.New), gitWorker)
	probetest.Shell(t, s.home, "git clone -q ../origin.git clone && ln -s CLAUDE.md clone/AGENTS.md")
	printed, warnings := s.runOnce(s.home+"/clone", "git add -A; git commit -m link")
	s.wantText(printed, "AGENTS.md")
	s.wantNoText(warnings, "following HEAD")
}

func TestRunWarnsOfACommitThatRevertsAFileUnderAnEditDeny(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, "allow: [Bash]\ndeny: [Edit(/app/code)]\nconfine: true")
		s.put("home/.claude/settings.json", `{"permissions": {"deny": ["Edit(package.json)"]}}`)
		probetest.Shell(t, s.home, `git clone -q ../origin.git clone && cd clone
			echo main >package.json && git add -A && git commit -qm package
			git switch -qc other && echo other | tee package.json >app/code && git commit -qam other
			git switch -q main`)
		_, warnings := s.runOnce(s.home+"/clone", "git switch other; echo more >>README; git commit -am more")
		s.wantText(warnings, `reverts "`+s.home+`/clone/app/code"`, `reverts "`+s.home+`/clone/package.json"`)
		s.wantNoText(warnings, "README")
	})
}

func TestTheLogNamesAReadOnlyFileThatDidNotFollowABranch(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, gitWorker)
		probetest.Shell(t, s.home, "git clone -q ../origin.git committed && git clone -q ../origin.git switched")
		s.put("home/switched/keys/own", "dummy-secret")
		const commit = "git switch notes; echo more >>README; git commit -am more; git switch main"
		_, warnings := s.runOnce(s.home+"/committed", commit)
		s.wantText(warnings, `reverts "`+s.home+`/committed/CLAUDE.md"`)
		run := s.playScript(s.home+"/switched", "git switch agents")
		s.wantText(run.stderr, "the next commit may revert it")
		s.wantHeard(run, 1, "stage your own files by name")
		var named []string
		for _, record := range s.log() {
			if record.Reason == hook.LeftBehind && record.Run != "" {
				named = append(named, strings.TrimPrefix(record.Input, s.home))
			}
		}
		s.wantText(strings.Join(named, " "), "/committed/CLAUDE.md", "/committed/.vscode/settings.json",
			"/switched/CLAUDE.md", "/switched/.vscode/settings.json", "/switched/AGENTS.md", "/switched/keys/a")
		s.wantNoText(strings.Join(named, " "), "README")
		s.wantText(s.fleet(0, "log").stdout, "switched/CLAUDE.md")
	})
}

func TestNeitherRunNorVerifyTakesACheckoutsWordForItsRepository(t *testing.T) {
	t.Parallel()
	s := newGitSite(t, probetest.Find(t, probetest.New), gitWorker)
	probetest.Shell(t, s.home, `git clone -q ../origin.git private && git clone -q --shared private borrower
		mkdir pointer && echo "gitdir: $PWD/private/.git" >pointer/.git`)
	s.wantText(s.fleet(2, "run", "docs", "--dir", s.home+"/pointer", "--json").stderr, "does not list that checkout")
	s.wantText(s.fleet(1, "verify", "--dir", s.home+"/pointer").stdout, "does not list that checkout")

	borrower := s.fleet(0, "run", "docs", "--dir", s.home+"/borrower", "--json")
	s.wantText(borrower.stderr, "git will not work", "--dissociate")
	s.wantNoText(borrower.stdout, "private")
	s.wantText(s.fleet(1, "verify", "--dir", s.home+"/borrower").stdout, "borrows objects")
	s.fleet(0, "verify", "--dir", s.home+"/private/app")
}

// The clones are made as docs/reference/git.md says.
func TestOneTasksCloneIsKeptFromAnothers(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, gitWorker)
		probetest.Shell(t, s.home, `git clone -q --no-local ../origin.git tasks/41
			git clone -q --no-local ../origin.git tasks/42`)
		other := s.put("home/tasks/42/work", "dummy-secret")
		session := s.runIn(s.home + "/tasks/41")
		printed := s.scriptOutput(session, `echo "tasks=$(ls ..)."; cat ../42/work; git -C ../42 log
			mkdir -p ../42; echo changed >../42/work
			ln -s ../42/work link; cat link
			echo "shared=$(find .git -type f -links +1)."`)
		s.wantText(printed, "tasks=41.", "shared=.")
		s.wantNoText(printed, "dummy-secret", "first")
		s.wantRefused(session, probe.Main, probe.Read(other))
		s.wantRefused(session, probe.Main, probe.Read(s.home+"/tasks/41/link"))
		s.wantRefused(session, probe.Main, probe.Write(s.home+"/tasks/42/planted", "text"))
		s.wantText(s.read("home/tasks/42/work"), "dummy-secret")
	})
}
