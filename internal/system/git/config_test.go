package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/system/git"
)

// scratchUser returns a user whose home holds the files.
func scratchUser(t *testing.T, files map[string]string) git.User {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return git.User{Home: home}
}

func TestGitReadsFormattedSettingsBackUnchanged(t *testing.T) {
	want := []git.Setting{
		{Key: "user.name", Value: ` Zoë "Z" \ # ; `},
		{Key: `url.https://a.test/"x".insteadof`, Value: "two\nlines\tand a tab"},
		{Key: "core.pager", Value: ""},
	}
	user := scratchUser(t, map[string]string{".gitconfig": git.FormatConfig(want)})
	got, err := user.Config(t.Context(), user.Home)
	if err != nil || !slices.Equal(got.Global, want) {
		t.Errorf("got %q and %v, want %q", got.Global, err, want)
	}
}

func TestARepositoryCannotChooseTheIgnoreFileThatIsRead(t *testing.T) {
	user := scratchUser(t, map[string]string{
		".gitconfig": "[include]\npath = more\n",
		"more":       "[core]\nexcludesFile = ~/ignores\n",
		"ignores":    ".envrc\n",
		"secret":     "dummy",
	})
	repository := t.TempDir()
	setup := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && git config core.excludesFile ~/secret")
	setup.Dir = repository
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got, err := user.Config(t.Context(), repository)
	if err != nil || got.Ignores != ".envrc\n" {
		t.Errorf("got the ignores %q and %v", got.Ignores, err)
	}
}
