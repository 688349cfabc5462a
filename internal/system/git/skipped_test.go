package git_test

import (
	"testing"

	"fleet/internal/system/git"
	"fleet/internal/verify/probe/probetest"
)

// hostileClone has a hook, a monitor and a filter that each leave the file ran, and a file as new as its index.
const hostileClone = `git init -q clone && cd clone && echo a >key && echo a >code && git add -A
	echo '* filter=mark' >.gitattributes
	printf '#!/bin/sh\ntouch %s/../ran\n' "$PWD" >.git/hooks/post-index-change
	chmod +x .git/hooks/post-index-change
	git config core.fsmonitor "$PWD/.git/hooks/post-index-change"
	git config filter.mark.clean "$PWD/.git/hooks/post-index-change"
	touch -r code .git/index`

const skippedFiles = `"$(git -c core.fsmonitor=false -C clone ls-files -t | sed -n 's/^S //p')"`

func TestSkippedFilesComeBackAfterTheLastRunAndNothingOfTheCloneRuns(t *testing.T) {
	top := probetest.Dir(t)
	probetest.Shell(t, top, hostileClone)
	repo := git.Repository{Top: top + "/clone", GitDir: top + "/clone/.git", CommonDir: top + "/clone/.git"}
	var runs []git.Pins
	for range 2 {
		pins, err := repo.PinControlFiles()
		if err == nil {
			err = repo.SkipTracked(t.Context(), []string{"/key"}, hidesAll)
		}
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, pins)
	}
	runs[0].Release()
	probetest.Shell(t, top, "test "+skippedFiles+" = key")
	runs[1].Release()
	probetest.Shell(t, top, "test -z "+skippedFiles+"; test ! -e ran; test ! clone/.git/index -nt clone/code")
}

func TestAnIndexThatIsALinkIsNotWritten(t *testing.T) {
	top := probetest.Dir(t)
	probetest.Shell(t, top, hostileClone+"\ncd ..; git init -q other; ln -s ../../clone/.git/index other/.git/index")
	repo := git.Repository{Top: top + "/other", GitDir: top + "/other/.git", CommonDir: top + "/other/.git"}
	if err := repo.SkipTracked(t.Context(), []string{"/key"}, hidesAll); err == nil {
		t.Error("there is no error")
	}
	probetest.Shell(t, top, "test -z "+skippedFiles)
}

func hidesAll(string) bool { return true }
