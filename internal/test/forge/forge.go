// Package forge serves, on loopback, as much of GitHub Enterprise's API as the real gh needs for the actions of the
// example fleet and the manual.
package forge

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe/probetest"
)

// The title and the diff of pull request 12.
const (
	PullRequestTitle = "Round the sum"
	PullRequestDiff  = "+module.exports = Math.round"
)

// Server holds the repository acme/shop, with pull request 12 and issue 41. It answers only requests that carry
// its token.
type Server struct {
	*httptest.Server
	token string

	mu      sync.Mutex
	changes []Change
}

// Change is the input of a mutation: a new pull request, or a comment on the one that SubjectID names.
type Change struct {
	SubjectID   string
	BaseRefName string
	HeadRefName string
	Title       string
	Body        string
	Draft       bool
}

// Start starts a server that ends with the test, and writes a program called gh into the folder bin. That runs the
// real gh with the server as its default host, and with a proxy that fails the test. So gh can reach no host but
// the server, for which Go uses no proxy.
func Start(tb testing.TB, token, bin string) *Server {
	tb.Helper()
	gh, err := exec.LookPath("gh")
	if err != nil {
		tb.Fatalf("%v; scripts/test installs it", err)
	}
	f := &Server{token: token}
	f.Server = httptest.NewTLSServer(f)
	tb.Cleanup(f.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tb.Errorf("gh tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	tb.Cleanup(proxy.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})
	certificateFile := filepath.Join(bin, "forge.pem")
	probetest.Put(tb, certificateFile, string(certificate))
	probetest.Put(tb, filepath.Join(bin, "gh"), fmt.Sprintf(`#!/bin/sh
unset NO_PROXY no_proxy
export HTTPS_PROXY=%[1]s HTTP_PROXY=%[1]s SSL_CERT_FILE='%[2]s' GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1
export GH_HOST=%[3]s GH_ENTERPRISE_TOKEN="${GH_ENTERPRISE_TOKEN:-$GH_TOKEN}"
exec '%[4]s' "$@"
`, proxy.URL, certificateFile, f.Host(), gh))
	probetest.Shell(tb, bin, "chmod 755 gh")
	return f
}

// Host returns the server's address and port.
func (f *Server) Host() string { return f.Listener.Addr().String() }

// Changes returns the mutations so far, in order.
func (f *Server) Changes() []Change {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.changes)
}

// comments returns the comments that have been posted, as a JSON array.
func (f *Server) comments() string {
	type comment struct {
		Body string `json:"body"`
	}
	comments := []comment{}
	for _, change := range f.Changes() {
		if change.SubjectID != "" {
			comments = append(comments, comment{Body: change.Body})
		}
	}
	return string(jsonedit.Encode(comments))
}

// ServeHTTP answers one request of gh.
func (f *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "token "+f.token {
		http.Error(w, "Bad credentials", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/api/graphql":
		fmt.Fprint(w, f.graphQL(r.Body))
	case "/api/v3/meta":
		fmt.Fprint(w, `{"installed_version": "3.18.0"}`)
	case "/api/v3/repos/acme/shop/pulls/12":
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintln(w, PullRequestDiff)
	default:
		http.NotFound(w, r)
	}
}

func (f *Server) graphQL(body io.Reader) string {
	var request struct {
		Query     string
		Variables struct {
			Number int `json:"pr_number"`
			Issue  int `json:"number"`
			Input  Change
		}
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return `{"errors": [{"message": "The request is not JSON."}]}`
	}
	asks := func(name string) bool { return strings.Contains(request.Query, name) }
	if asks("mutation") {
		f.mu.Lock()
		f.changes = append(f.changes, request.Variables.Input)
		f.mu.Unlock()
	}
	switch {
	case asks("PullRequestByNumber") && request.Variables.Number == 12:
		return `{"data": {"repository": {"pullRequest": {"id": "PR_12", "number": 12,
			"title": "` + PullRequestTitle + `", "baseRefName": "main", "comments": {"nodes": ` + f.comments() + `}}}}}`
	case asks("IssueByNumber") && request.Variables.Issue == 41:
		return `{"data": {"repository": {"hasIssuesEnabled": true, "issue": {"__typename": "Issue", "number": 41,
			"title": "The sum has too many digits", "body": "Round it to cents."}}}}`
	case asks("RepositoryInfo"):
		return `{"data": {"repository": {"id": "R_1", "name": "shop", "owner": {"login": "acme"},
			"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}}}`
	case asks("PullRequestForBranch"):
		return `{"data": {"repository": {"pullRequests": {"nodes": []}}}}`
	case asks("__type"):
		return `{"data": {}}`
	case asks("createPullRequest"):
		return `{"data": {"createPullRequest": {"pullRequest": {"url": "` + f.URL + `/acme/shop/pull/13"}}}}`
	case asks("addComment"):
		return `{"data": {"addComment": {"commentEdge": {"node": {"url": "` + f.URL + `/acme/shop/pull/12#1"}}}}}`
	}
	return `{"errors": [{"message": "There is no such thing."}]}`
}
