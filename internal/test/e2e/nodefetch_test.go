//go:build linux && sandbox && toolchains

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestNodesFetchReachesAListedHostThroughTheProxy(t *testing.T) {
	t.Parallel()
	// This address gets no relay, so like another machine it can be reached only through the proxy.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "answered") })
	server := httptest.NewUnstartedServer(answer)
	server.Listener.Close()
	server.Listener = listener
	server.Start()
	t.Cleanup(server.Close)

	role := fmt.Sprintf("allow: [Bash]\nconfine: {toolchains: [node], domains: ['%s']}", listener.Addr())
	s := newToolchainSite(t, role, "node")
	fetch := "node " + s.put("try/fetch.js", "fetch('"+server.URL+"').then(r => r.text()).then(console.log)")
	session := s.run()
	s.wantText(probetest.Try(t, session, probe.Main, probe.Bash(fetch)).Result, "answered")
	s.wantText(probetest.Try(t, session, probe.Main, probe.Bash("NODE_USE_ENV_PROXY=0 "+fetch)).Result, "ECONNREFUSED")
}
