//go:build linux && sandbox && toolchains

package e2e_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"testing/fstest"
)

// serveRegistry starts one on loopback that has the package "answer" for Go, npm and pip, and returns its address.
func serveRegistry(t *testing.T) string {
	t.Helper()
	const (
		goMod   = "module example.test/answer\n"
		goPath  = "/go/example.test/answer/@v/"
		wheel   = "answer-1.0-py3-none-any.whl"
		npmInfo = `{"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "answer", "version": "1.0.0", "dist": {"tarball": "http://HOST/npm/answer.tgz"}}}}`
	)
	pages := map[string]string{
		goPath + "list":        "v1.0.0\n",
		goPath + "v1.0.0.info": `{"Version": "v1.0.0"}`,
		goPath + "v1.0.0.mod":  goMod,
		goPath + "v1.0.0.zip": zipOf(t, map[string]string{
			"example.test/answer@v1.0.0/go.mod":    goMod,
			"example.test/answer@v1.0.0/answer.go": "package answer\n\nconst Value = 42\n",
		}),
		"/npm/answer.tgz": tarballOf(t, map[string]string{
			"package/package.json": `{"name": "answer", "version": "1.0.0"}`,
			"package/index.js":     "module.exports = 42\n",
		}),
		"/simple/answer": `<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`,
		"/" + wheel: zipOf(t, map[string]string{
			"answer.py":                     "value = 42\n",
			"answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
			"answer-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"answer-1.0.dist-info/RECORD":   "",
		}),
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[path.Clean(r.URL.Path)]
		if !found {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(page)) // The client reports a broken download.
	}))
	address := server.Listener.Addr().String()
	pages["/npm/answer"] = strings.ReplaceAll(npmInfo, "HOST", address)
	server.Start()
	t.Cleanup(server.Close)
	return address
}

func filesOf(texts map[string]string) fs.FS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return files
}

// zipOf returns an archive with no entries for folders, which Go refuses in a module.
func zipOf(t *testing.T, texts map[string]string) string {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range texts {
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func tarballOf(t *testing.T, texts map[string]string) string {
	t.Helper()
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	if err := errors.Join(archive.AddFS(filesOf(texts)), archive.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}
