package push_test

import (
	"strings"
	"testing"
)

// otherRepository makes a repository that shares the remote's history and has a private commit, $private.
const otherRepository = `git clone -q --no-local "$REMOTE" ../other
	private=$(cd ../other; commit private.txt; git rev-parse HEAD); other=$TOP/other/.git
	`

// baseChangesWorkflow gives the clone a commit, and an origin/main that has changed a protected file.
const baseChangesWorkflow = `commit mine
	upstream 'commit .github/workflows/ci.yml; git push -q origin main'; git fetch -q
	`

// lfsPointer prints what Git LFS commits in place of a file.
const lfsPointer = `printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 12\n' 1`

func TestAnLFSFileOfTheBaseAndTextAboutLFSArePushed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(`(cd ../seed; ` + lfsPointer + ` >logo.png; commit a; git push -q origin main)
		git pull -q origin main; git mv logo.png moved.png
		` + lfsPointer + ` >notes; commit notes "That is what a pointer looks like."`)
	if result, err := w.pusher.Push(t.Context(), "agent/x"); err != nil || !result.OK {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestARefusedPushLeavesTheRemoteUnchanged(t *testing.T) {
	for _, c := range []struct{ name, script, reason string }{
		{name: "nothing new", script: `echo x >uncommitted`, reason: "Commit your work first"},
		{name: "no commit yet", script: `git switch -q --orphan empty`, reason: "HEAD names no commit"},
		{
			name:   "a force",
			script: `commit a; git push -q origin HEAD:agent/x; git commit -q --amend -m again`,
			reason: "never forced",
		},
		{
			name:   "a rewind",
			script: `commit a; commit b; git push -q origin HEAD:agent/x; git reset -q --hard HEAD~`,
			reason: "never forced",
		},
		{name: "a protected file", script: `commit .github/x`, reason: `touches ".github/x"`},
		{name: "a protected name at any depth", script: `commit docs/CODEOWNERS`, reason: `"docs/CODEOWNERS"`},
		{
			name:   "a protected file that a later commit removes",
			script: `commit .github/x; git rm -q .github/x; commit a`,
			reason: `touches ".github/x"`,
		},
		{
			name:   "a protected file that a later commit renames",
			script: `commit .github/x; git mv .github/x x; commit a`,
			reason: `touches ".github/x"`,
		},
		{name: "a rename away", script: `git mv .github/workflows/ci.yml .; commit a`, reason: "workflows/ci.yml"},
		{name: "a change of mode", script: `chmod +x ci/prod/deploy.sh; commit a`, reason: "ci/prod/deploy.sh"},
		{name: "other letter case", script: `commit .GitHub/x`, reason: `touches ".GitHub/x"`},
		{name: "an invisible character", script: "commit .git\u200chub/x", reason: "protected"},
		{name: "a link in the place of a folder", script: `ln -s ../mine ci/test; commit a`, reason: `"ci/test"`},
		{
			name:   "a submodule in the place of a folder",
			script: `git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),ci/test; git commit -qm x`,
			reason: `"ci/test"`,
		},
		{
			name:   "a merge that adds a protected file",
			script: baseChangesWorkflow + `git merge -q --no-commit origin/main; commit .github/x`,
			reason: `touches ".github/x"`,
		},
		{
			name:   "a merge that undoes the base's change",
			script: baseChangesWorkflow + `git merge -q -s ours -m merge origin/main`,
			reason: "workflows/ci.yml",
		},
		{
			name:   "a protected file on a merged branch",
			script: `git switch -qc side; commit .github/x; git switch -q main; commit a; git merge -s ours -m m side`,
			reason: `touches ".github/x"`,
		},
		{
			name:   "a protected file behind a replace ref",
			script: `commit a; good=$(git rev-parse HEAD); git reset -q HEAD~; commit .github/x; git replace @ $good`,
			reason: `touches ".github/x"`,
		},
		{
			name: "a protected file behind a graft and a shallow mark",
			script: `commit .github/x; git rm -q .github/x; commit a
				echo $(git rev-parse HEAD origin/main) >.git/info/grafts; git rev-parse HEAD >.git/shallow`,
			reason: `touches ".github/x"`,
		},
		{name: "unrelated history", script: `git switch -q --orphan new; commit a`, reason: "unrelated to main"},
		{
			name:   "unrelated history, merged in",
			script: `git switch -q --orphan new; commit a; git merge -q --allow-unrelated-histories -m m main`,
			reason: "unrelated to main",
		},
		{
			name:   "a linked object store",
			script: otherRepository + `rm -r .git/objects; ln -s $other/objects .git; echo $private >.git/HEAD`,
			reason: `objects" is a link`,
		},
		{
			name: "a linked folder of packs",
			script: otherRepository + `git -C $other gc -q; rm -r .git/objects/pack
				ln -s $other/objects/pack .git/objects; echo $private >.git/HEAD`,
			reason: `pack" is a link`,
		},
		{
			name: "linked packs",
			script: otherRepository + `git -C $other gc -q
				ln -s $other/objects/pack/* .git/objects/pack; echo $private >.git/HEAD`,
			reason: `.pack" is a link`,
		},
		{
			name:   "linked loose objects",
			script: otherRepository + `ln -s $other/objects/?? .git/objects; echo $private >.git/HEAD`,
			reason: "is a link",
		},
		{
			name:   "a linked branch",
			script: otherRepository + `ln -sf $other/refs/heads/main .git/refs/heads/main`,
			reason: `main" is a link`,
		},
		{name: "a linked .git", script: otherRepository + `rm -r .git; ln -s $other .git`, reason: `.git" is a link`},
		{name: "a .git file", script: otherRepository + `rm -r .git; echo "gitdir: $other" >.git`, reason: "is a link"},
		{name: "a commondir", script: otherRepository + `echo $other >.git/commondir`, reason: "no commit that main"},
		{
			name:   "alternates",
			script: otherRepository + `echo $other/objects >.git/objects/info/alternates; git reset -q $private`,
			reason: "borrows from another repository",
		},
		{
			name:   "a branch that leads out",
			script: otherRepository + `echo 'ref: refs/heads/../../../../other/.git/refs/heads/main' >.git/HEAD`,
			reason: "HEAD names no commit",
		},
		{name: "a pipe for HEAD", script: `rm .git/HEAD; mkfifo .git/HEAD`, reason: "not the kind of file"},
		{name: "a tree for HEAD", script: `commit a; git rev-parse @: >id; mv id .git/HEAD`, reason: "is a tree"},
		{
			name:   "a tag for HEAD",
			script: `commit a; git tag -m v1 v1; git rev-parse v1 >id; mv id .git/HEAD`,
			reason: "only commits are pushed",
		},
		{
			name: "a forged object",
			script: `commit a; commit b; file() { git rev-parse @:$1 | sed 's|..|.git/objects/&/|'; }
				cp -f $(file a) $(file b)`,
			reason: "not what its id says",
		},
		{
			name: "a tree with .git in it",
			script: `tree=$(printf '100644 blob %s\t.git\n' $(git rev-parse @:README) | git mktree)
				git update-ref HEAD $(git commit-tree -p @ -m x $tree)`,
			reason: "well formed",
		},
		{name: "an LFS pointer", script: lfsPointer + ` >a.png; commit b`, reason: `"a.png" is a Git LFS pointer`},
		{name: "a reftable", script: `echo 'ref: refs/heads/.invalid' >.git/HEAD`, reason: "--ref-format=files"},
		{name: "a token in a file", script: `commit a/b $TOKEN`, reason: `"a/b" holds the value of the secret github`},
		{name: "a token in a pack", script: `commit a $TOKEN; git gc -q`, reason: `file "a" holds`},
		{name: "a token that is removed", script: `commit a $TOKEN; rm a; commit b`, reason: `file "a" holds`},
		{name: "a token in base64", script: `commit a $(echo $TOKEN | base64)`, reason: `file "a" holds`},
		{name: "a token in a message", script: `git commit -q --allow-empty -m $TOKEN`, reason: "the message"},
		{name: "a token in an author", script: `export GIT_AUTHOR_NAME=$TOKEN; commit a`, reason: "the author"},
		{name: "a token in a name", script: `commit $TOKEN text`, reason: "a name in the top folder"},
		{name: "a token in a link", script: `ln -s $TOKEN a; commit b`, reason: `file "a" holds`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.run(c.script)
			w.requireRefused("agent/x", c.reason)
			w.requireCleanStore()
		})
	}
}

func TestOnlyAPlainAndListedBranchIsPushed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("commit a")
	w.requireRefused("release", "matches agent/*")
	w.requireRefused("agent/a/b", "matches agent/*")
	w.requireRefused("agent/"+token, "the secret github")
	w.pusher.Action.Branches = []string{"**"}
	w.requireRefused("main", "the base branch")
	w.requireRefused("Main", "the base branch")
	for _, branch := range []string{
		"", "+agent/x", ":agent/x", "agent/x:main", "agent/../main", "refs/tags/v1", "refs/heads/main", "heads/main",
		"--force", "agent/-f", "agent/*", "agent/x y", "agent/x\nmain", "agent/x\x00", "agent/x.lock", "agent/.x",
		"agent/x.", "agent//x", "agent/", "agent/x@{1}", "agent/x^", "agent/\u202ex", "HEAD", "FETCH_HEAD",
		strings.Repeat("a", 40), strings.Repeat("x", 201),
	} {
		w.requireRefused(branch, "not a plain branch name")
	}
	if requests := w.server.Authorized(); requests > 0 {
		t.Errorf("the remote got %d requests", requests)
	}
}
