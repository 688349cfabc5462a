package safefile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// plantFiles returns a folder with a file, symlinks that stay inside and lead out, and FIFOs.
func plantFiles(t *testing.T) string {
	t.Helper()
	top := t.TempDir()
	dir := filepath.Join(top, "role")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(dir, "real"), 0o755),
		os.WriteFile(filepath.Join(dir, "real", "file"), []byte("inside"), 0o600),
		os.WriteFile(filepath.Join(top, "file"), []byte("outside"), 0o600),
		os.Symlink("real", filepath.Join(dir, "in")),
		os.Symlink("..", filepath.Join(dir, "out")),
		os.Symlink("../../file", filepath.Join(dir, "real", "out")),
		syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFileIsFoundAlikeWithAndWithoutASymlinkOnTheWay(t *testing.T) {
	dir := plantFiles(t)
	direct, err := Place{Dir: dir, Name: "real/file"}.ReadInto([]byte("a buffer that held more"), 6)
	if err != nil || string(direct.Data) != "inside" || direct.Mode != 0o600 {
		t.Fatalf("found %+v, %v", direct, err)
	}
	linked, err := Place{Dir: dir, Name: "in/file"}.Read(6)
	if err != nil || !linked.Equal(direct.Content) || linked.ID != direct.ID || *linked.DirOwner != *direct.DirOwner {
		t.Errorf("found %+v, %v, want %+v", linked, err, direct)
	}
}

func TestOnlyASmallRegularFileInsideTheFolderIsRead(t *testing.T) {
	dir := plantFiles(t)
	for name, limit := range map[string]int{
		"out/file": 100, "real/out": 100, "../file": 100,
		"fifo": 100, "fifo/file": 100, "real": 1 << 20, "real/file": 5,
	} {
		if found, err := (Place{Dir: dir, Name: name}).Read(limit); err == nil {
			t.Errorf("%s was read as %q", name, found.Data)
		}
	}
}

func TestAFileIsUpToDateOnlyWithTheWholeTextAndTheMode(t *testing.T) {
	dir := plantFiles(t)
	file := filepath.Join(dir, "real", "file")
	private := Fresh{Mode: 0o600}
	if !IsUpToDate(file, "inside", private) {
		t.Error("the file counts as outdated")
	}
	for name, upToDate := range map[string]bool{
		"a shorter text": IsUpToDate(file, "in", private),
		"a longer text":  IsUpToDate(file, "inside\n", private),
		"another mode":   IsUpToDate(file, "inside", Fresh{Mode: 0o644}),
		"a symlink":      IsUpToDate(filepath.Join(dir, "real", "out"), "outside", private),
		"a FIFO":         IsUpToDate(filepath.Join(dir, "fifo"), "", private),
	} {
		if upToDate {
			t.Errorf("%s counts as up to date", name)
		}
	}
}
