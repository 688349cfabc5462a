package shell_test

import (
	"maps"
	"path"
	"slices"
	"testing"

	"fleet/internal/rule/shell"
	"fleet/internal/test/ruletest"
)

func TestEveryQuirkHasARecordedCaseThatNamesItsBuilds(t *testing.T) {
	t.Parallel()
	cases := ruletest.NewSampleSite(t).Corpus(t)
	for _, quirk := range shell.Quirks() {
		i := slices.IndexFunc(cases, func(c ruletest.Case) bool { return c.Quirk == quirk.Name })
		if quirk.Name == "" || i < 0 {
			t.Errorf("the quirk %q has no recorded case", quirk.Name)
			continue
		}
		if !shell.Parse(cases[i].Input).Has(quirk.Name) {
			t.Errorf("%q does not have the quirk %s", cases[i].Input, quirk.Name)
		}
		refusing := slices.Sorted(maps.Keys(cases[i].Allowed))
		refusing = slices.DeleteFunc(refusing, func(build string) bool { return cases[i].Allowed[build] })
		if !slices.Equal(refusing, quirk.Builds) {
			t.Errorf("%s lists the builds %v, but %v refused its case", quirk.Name, quirk.Builds, refusing)
		}
	}
}

func TestTheSafetyOfACommandDependsOnItsArguments(t *testing.T) {
	t.Parallel()
	for want, lines := range map[shell.Safety][]string{
		shell.ReadOnly: {
			"ls *.go", "grep -rn -A3 a -- b", "sed -n 1,2p a", "sed s/a/b/g", "git log -5 --format=%h",
			"git branch --list a", "git stash list", "timeout 5 cat a", "sort -k 2",
		},
		shell.MaybeReadOnly: {
			"man ls", "xargs wc", "sed", "sed /a/d", "jq env", "jq -rc .", "sort *.go", `cat "a $HOME"`, "pwd a",
			"git log --odd --output a", "wc --files0-from=a",
		},
		shell.NeedsRule: {"make", "sudo ls", "sort -o a", "git branch new", "grep 'a$' b", `echo "a $?"`},
	} {
		for _, line := range lines {
			if got := shell.Parse(line).Commands[0].Safety(); got != want {
				t.Errorf("%s has the safety %d, want %d", line, got, want)
			}
		}
	}
}

func TestEveryReaderHasAnExample(t *testing.T) {
	t.Parallel()
	examples := shell.ReadOnlyExamples()
	for _, name := range shell.Readers() {
		if !slices.Contains(examples, name) && !slices.Contains(examples, name+" a") {
			t.Errorf("%s has no example", name)
		}
	}
}

func TestALineNamesTheFilesThatABuildChecks(t *testing.T) {
	t.Parallel()
	abs := func(dir, file string) string { return path.Join(dir, file) }
	for _, c := range []struct {
		line          string
		reads, writes []string
	}{
		{line: "make a 2>&1 >/dev/null"},
		{line: "cat a <b >c", reads: []string{"/p/a", "/p/b"}, writes: []string{"/p/c"}},
		{line: "cd src && touch a", reads: []string{"/p/src"}, writes: []string{"/p/src/a"}},
		{line: "cd . && ls", reads: []string{"/p", "/p"}},
		{line: "cat src/*.go", reads: []string{"/p/src"}},
		{line: "grep -A 3 word a", reads: []string{"/p/a"}},
		{line: "grep -r word", reads: []string{"/p"}},
		{line: "grep -e word -- -a", reads: []string{"/p/-a"}},
		{line: "grep --file=a b", reads: []string{"/p/a", "/p/b"}},
		{line: "jq -e .a b", reads: []string{"/p/b"}},
		{line: "find -L src -name a -newer b", reads: []string{"/p/src", "/p/b"}},
		{line: "git grep word src; git add a", reads: []string{"/p/src"}},
		{line: "sed -i s/a/b/ c", writes: []string{"/p/c"}},
		{line: "sed /a/d", writes: []string{"/p"}},
	} {
		var reads, writes []string
		for _, file := range shell.Parse(c.line).Files("/p", abs) {
			if file.Access == shell.Reads {
				reads = append(reads, file.Path)
			} else {
				writes = append(writes, file.Path)
			}
		}
		if !slices.Equal(reads, c.reads) || !slices.Equal(writes, c.writes) {
			t.Errorf("%s reads %q and writes %q, want %q and %q", c.line, reads, writes, c.reads, c.writes)
		}
	}
}

func TestADenyLooksPastMoreWrappersThanAnAllow(t *testing.T) {
	t.Parallel()
	c := shell.Parse("CI=1 nice -n 5 sudo -u a git 'push'").Commands[0]
	for view, want := range map[shell.View]string{
		shell.ForAllows: "sudo -u a git 'push'",
		shell.ForDenies: "git 'push'",
	} {
		if got := c.TextFrom(c.Innermost(view)); got != want {
			t.Errorf("the view %d sees %q, want %q", view, got, want)
		}
	}
}
