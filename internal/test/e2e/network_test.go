//go:build linux && sandbox

package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// portOf returns the port of a TCP listener.
func portOf(listener net.Listener) int {
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port())
}

// serveText starts an HTTP server on loopback that answers with text, and returns its port.
func serveText(t *testing.T, text string) int {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }))
	t.Cleanup(server.Close)
	return portOf(server.Listener)
}

// serveGreeting starts a server on loopback that speaks first, as some databases do, and returns its port.
func serveGreeting(t *testing.T, greeting string) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, greeting+"\n") // The client reports what it misses.
			conn.Close()
		}
	}()
	return portOf(listener)
}

// ownServer is a test that starts a server for itself, on a port that no manifest lists.
const ownServer = `
const server = require('http').createServer((_, response) => response.end('from-own-server'));
server.listen(0, '127.0.0.1', async () => {
  const response = await fetch('http://127.0.0.1:' + server.address().port);
  console.log(await response.text());
  process.exit();
});
`

func TestCommandsReachTheListedPortsOnLoopbackAndNoOthers(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		byName := serveText(t, "from-name")
		byAddress := serveText(t, "from-address")
		database := serveGreeting(t, "from-database")
		unlisted := serveText(t, "from-unlisted")
		const role = "allow: [Bash]\nconfine: {domains: ['localhost:%d', '127.0.0.1:%d', 'localhost:%d']}"
		s := newConfinedSite(t, build, fmt.Sprintf(role, byName, byAddress, database))
		script := s.put("try/try.sh", fmt.Sprintf(`
curl -sS http://localhost:%[1]d; echo
curl -sS http://127.0.0.1:%[2]d; echo
node -e 'fetch("http://localhost:%[2]d").then(r => r.text()).then(text => console.log("node-" + text))'
head -n 1 </dev/tcp/127.0.0.1/%[3]d
curl -sS http://127.0.0.1:%[4]d
curl -sS --noproxy '' http://localhost:%[4]d
node %[5]s
echo "node-proxy=$NODE_USE_ENV_PROXY exempt=$no_proxy."
`, byName, byAddress, database, unlisted, s.put("try/own.js", ownServer)))

		clone := filepath.Dir(s.put("home/clone/README", ""))
		for _, session := range []*probe.Session{s.runIn(clone), s.start()} {
			got := probetest.Try(t, session, probe.Main, probe.Bash("bash "+script+"; wait")).Result
			s.wantText(got, "from-name", "\nfrom-address", "node-from-address", "from-database", "from-own-server",
				"node-proxy=1 exempt=localhost,127.0.0.1,::1.")
			if strings.Contains(got, "from-unlisted") {
				t.Errorf("an unlisted port answered:\n%s", got)
			}
		}
		s.wantText(s.fleet(0, "status").stdout, fmt.Sprint("reach localhost:", byName))
		s.wantText(s.fleet(0, "verify", "--json").stdout, "commands can reach a listed port on loopback")
		if report := s.fleet(0, "check").stdout; strings.Contains(report, "unowned") {
			t.Errorf("check takes fleet's variables for a stranger's:\n%s", report)
		}
	})
}

// managerProgram needs a Unix socket.
const managerProgram = `python3 -c 'import multiprocessing as m; print("shared", m.Manager().list([7])[0])'`

func TestUnixSocketsWorkOnlyWhereTheyAreAllowed(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		sockets := probetest.ShortDir(t)
		for _, name := range []string{"shown", "hidden"} {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", sockets+"/"+name)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { listener.Close() })
		}
		s := newConfinedSite(t, build, "allow: [Bash]\nconfine: {unix_sockets: false, hide: ["+sockets+"/hidden]}")
		connect := probe.Bash("sh " + s.put("try/try.sh", `printf reached:
for name in shown hidden; do socat -u /dev/null UNIX-CONNECT:`+sockets+`/$name 2>/dev/null && printf $name; done
echo .`))
		manager := probe.Bash("PATH=/usr/bin:/bin " + managerProgram)
		closed := s.run()
		s.wantText(probetest.Try(t, closed, probe.Main, manager).Result, "Operation not permitted")
		s.wantText(probetest.Try(t, closed, probe.Main, connect).Result, "reached:.")

		s.edit("unix_sockets: false", "unix_sockets: true")
		s.wantText(s.fleet(0, "sync").stdout, "unix_sockets true", "widens")
		if build.Version == probetest.Old {
			s.wantText(s.fleet(2, "run", "docs").stderr, "confine.unix_sockets", "/proc")
			s.wantText(s.fleet(1, "verify").stdout, "see Claude Code's credentials")
			return
		}
		for _, session := range []*probe.Session{s.run(), s.start()} {
			s.wantText(probetest.Try(t, session, probe.Main, manager).Result, "shared 7")
			s.wantText(probetest.Try(t, session, probe.Main, connect).Result, "reached:shown.")
		}
		s.wantText(s.fleet(0, "status").stdout, "Unix sockets")
		s.fleet(0, "verify")

		s.edit("unix_sockets: true", "unix_sockets: false")
		s.fleet(0, "sync")
		if settings := s.read("fleet/roles/docs/.claude/settings.json"); strings.Contains(settings, "allowAllUnix") {
			t.Errorf("the role's file still allows them:\n%s", settings)
		}
	})
}

func TestVerifyAndCommandsWaitForAProxyThatStartsLate(t *testing.T) {
	t.Parallel()
	socat, err := exec.LookPath("socat")
	if err != nil {
		t.Fatal(err)
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Bash]\nconfine: true")
		// This stands for a busy machine, on which a command gets ahead of the proxy's end in the sandbox.
		slow := s.put("slow/socat", "#!/bin/sh\ncase $1 in TCP-LISTEN:*) sleep 2 ;; esac\nexec "+socat+" \"$@\"\n")
		s.wrap = append(s.wrap, "sh", "-c", `PATH=`+filepath.Dir(slow)+`:$PATH exec "$@"`, "sh")
		s.wantText(s.fleet(0, "verify", "--json").stdout, "commands can reach a listed host")

		address := fmt.Sprint("127.0.0.1:", serveText(t, "answered"))
		s.edit("confine: true", "confine: {domains: ['"+address+"']}")
		s.fleet(0, "sync")
		s.wantText(probetest.Try(t, s.run(), probe.Main, probe.Bash("curl -sS "+address)).Result, "answered")
	})
}
