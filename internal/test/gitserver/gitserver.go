// Package gitserver serves git repositories over HTTPS on loopback, through the real git http-backend.
package gitserver

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
)

// Server serves the bare repositories in one folder. Root/shop.git has the address URL + "/shop.git".
type Server struct {
	*httptest.Server
	Root string
	// CAFile holds the server's certificate, for GIT_SSL_CAINFO and SSL_CERT_FILE.
	CAFile string

	authorized atomic.Int64
}

// Start serves root to any client that gives the token as its password, to read and to push. It writes the
// certificate into root. The caller closes the server.
func Start(root, token string) (*Server, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	backend := &cgi.Handler{
		Path: program,
		Args: []string{"http-backend"},
		Dir:  root,
		Env:  []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=agent"},
	}
	s := &Server{Root: root, CAFile: filepath.Join(root, "ca.pem")}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "a token is needed", http.StatusUnauthorized)
			return
		}
		s.authorized.Add(1)
		// Package cgi refuses a chunked body, which git sends for a large push and http-backend reads to its end.
		r.TransferEncoding = nil
		backend.ServeHTTP(w, r)
	}))
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	if err := os.WriteFile(s.CAFile, certificate, 0o644); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Authorized returns how many requests came with the token.
func (s *Server) Authorized() int { return int(s.authorized.Load()) }

// Refs lists every ref of a repository below the root, with its commit.
func (s *Server) Refs(ctx context.Context, name string) (string, error) {
	listing, err := exec.CommandContext(ctx, "git", "--git-dir", filepath.Join(s.Root, name), "for-each-ref").Output()
	return string(listing), err
}
