package placeholders

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// workspace is a launch folder whose every name may get a placeholder.
type workspace struct {
	*testing.T
	state  state.Dir
	folder string
}

func newWorkspace(t *testing.T) workspace {
	return workspace{T: t, state: state.Dir(t.TempDir()), folder: realpath.Of(t.TempDir())}
}

func (w workspace) begin(role string) *Watch {
	watch, err := Begin(w.state, role, Places{Folders: []string{w.folder}})
	if err != nil {
		w.Fatal(err)
	}
	return watch
}

func (w workspace) put(name, text string, mode fs.FileMode) {
	if err := os.WriteFile(filepath.Join(w.folder, name), []byte(text), mode); err != nil {
		w.Fatal(err)
	}
}

func (w workspace) want(names ...string) {
	w.Helper()
	if got, err := fs.Glob(os.DirFS(w.folder), "*"); err != nil || !slices.Equal(got, names) {
		w.Errorf("the folder holds %v, want %v (%v)", got, names, err)
	}
}

func TestAKilledRunsPlaceholdersGoAndTheUsersFilesStay(t *testing.T) {
	w := newWorkspace(t)
	w.put("older", "", 0o444)
	killed := w.begin("a")
	w.put("placeholder", "", 0o444)
	w.put("writable", "", 0o644)
	w.put("written", "text", 0o444)
	killed.file.Close()

	Sweep(w.state, "a")
	w.want("older", "writable", "written")

	w.put("later", "", 0o444)
	Sweep(w.state, "a")
	w.want("later", "older", "writable", "written")
}

func TestPlaceholdersStayWhileAnyRunUsesTheFolder(t *testing.T) {
	w := newWorkspace(t)
	killed := w.begin("a")
	w.put("placeholder", "", 0o444)
	Sweep(w.state, "a")
	w.want("placeholder")

	live := w.begin("b")
	killed.file.Close()
	Sweep(w.state, "a")
	w.want("placeholder")

	live.End()
	w.want()
}
