package cli_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// restore RELEASE fills the script's folder with the files that a release stored.
func restore(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(restoreRelease(args[0], ts.MkAbs("."), ts.Getenv("BIN")))
}

// restoreRelease unpacks what a release stored into dir, as if it had run there with its programs in bin.
func restoreRelease(release, dir, bin string) error {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "stored", release+".txtar"))
	if err != nil {
		return err
	}
	relocate := strings.NewReplacer("/srv/fleet", dir, "/srv/bin", bin)
	for _, file := range archive.Files {
		data := []byte(relocate.Replace(string(file.Data)))
		if strings.HasSuffix(file.Name, ".gz") {
			if data, err = gzipped(data); err != nil {
				return err
			}
		}
		path := filepath.Join(dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func gzipped(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}
