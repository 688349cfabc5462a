//go:build linux && sandbox

package e2e_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

const (
	pullRequestTitle = "Round the sum"
	pullRequestDiff  = "+module.exports = Math.round"
)

// forge is as much of GitHub Enterprise's API as gh needs for the example's actions. It holds the repository
// acme/shop with pull request 12, and answers only requests that carry its token.
type forge struct {
	*httptest.Server
	token string

	mu      sync.Mutex
	changes []forgeChange
}

// forgeChange is the input of a mutation: a new pull request, or a comment on the one that SubjectID names.
type forgeChange struct {
	SubjectID   string
	BaseRefName string
	HeadRefName string
	Title       string
	Body        string
	Draft       bool
}

// startForge starts a forge, and writes bin/gh. That runs the real gh with a proxy that fails the test, so gh can
// reach no host but the forge, for which Go uses no proxy.
func (s *site) startForge(token string) *forge {
	s.Helper()
	gh, err := exec.LookPath("gh")
	if err != nil {
		s.Fatalf("%v; scripts/test installs it", err)
	}
	f := &forge{token: token}
	f.Server = httptest.NewTLSServer(f)
	s.Cleanup(f.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Errorf("gh tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	s.Cleanup(proxy.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})
	s.put("bin/gh", fmt.Sprintf(`#!/bin/sh
unset NO_PROXY no_proxy
export HTTPS_PROXY=%[1]s HTTP_PROXY=%[1]s SSL_CERT_FILE='%[2]s' GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1
exec '%[3]s' "$@"
`, proxy.URL, s.put("forge.pem", string(certificate)), gh))
	return f
}

func (f *forge) host() string { return f.Listener.Addr().String() }

func (f *forge) changed() []forgeChange {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.changes)
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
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
		fmt.Fprintln(w, pullRequestDiff)
	default:
		http.NotFound(w, r)
	}
}

func (f *forge) graphQL(body io.Reader) string {
	var request struct {
		Query     string
		Variables struct {
			Number int `json:"pr_number"`
			Input  forgeChange
		}
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return `{"errors": [{"message": "The request is not JSON."}]}`
	}
	asks := func(name string) bool { return strings.Contains(request.Query, name) }
	if asks("mutation") {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changes = append(f.changes, request.Variables.Input)
	}
	switch {
	case asks("PullRequestByNumber") && request.Variables.Number == 12:
		return `{"data": {"repository": {"pullRequest": {"id": "PR_12", "number": 12,
			"title": "` + pullRequestTitle + `", "baseRefName": "main"}}}}`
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
