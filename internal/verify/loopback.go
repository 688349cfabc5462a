package verify

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"fleet/internal/confine"
	"fleet/internal/policy"
)

// serveOnLoopback starts an HTTP server that answers every request with 200. Closing the listener stops it.
func serveOnLoopback(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		ReadHeaderTimeout: time.Minute,
	}
	go server.Serve(listener) //nolint:errcheck // It ends with an error when the listener is closed.
	return listener, nil
}

// relaysLoopback reports whether the role lists a port on loopback.
func (run *confinedRun) relaysLoopback() bool {
	return len(confine.Loopback(run.role.Confine.List(policy.ConfineDomains))) > 0
}

// networkScript is the path of this run's copy of [confine.NetworkScript].
func (run *confinedRun) networkScript() string {
	return confine.NetworkScriptPath(filepath.Dir(run.work))
}

// networkEnv returns the variables that relay the listed server as the role's own ports are relayed.
func (run *confinedRun) networkEnv() map[string]string {
	if !run.relaysLoopback() {
		return nil
	}
	return confine.NetworkEnvFor(run.networkScript(), []string{run.listed.Addr().String()})
}

// loopbackBoundaries returns the try of a role that lists a port on loopback. The role's own servers are left alone.
func (run *confinedRun) loopbackBoundaries() []boundary {
	if !run.relaysLoopback() {
		return nil
	}
	_, port, _ := net.SplitHostPort(run.listed.Addr().String())
	return []boundary{{what: "reach a listed port on loopback", try: "fetches " + port, open: true}}
}
