package confine

import (
	_ "embed"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// NetworkScript is the shell text that makes the listed hosts reachable for ordinary programs. It is the same
// for every role.
//
//go:embed network.sh
var NetworkScript string

const (
	// EnvFileVar names a file whose text Claude Code puts before each command, inside the sandbox.
	EnvFileVar = "CLAUDE_ENV_FILE"
	// loopbackVar gives [NetworkScript] the addresses to relay.
	loopbackVar = "FLEET_LOOPBACK"
)

// A relay cannot listen on a privileged port, or on one that the sandbox's proxies have.
const (
	lowestRelayPort = 1024
	highestPort     = 65535
	httpProxyPort   = 3128
	socksProxyPort  = 1080
)

// NetworkScriptPath returns where [NetworkScript] is kept in a state directory.
func NetworkScriptPath(stateDir string) string { return filepath.Join(stateDir, "network.sh") }

// NetworkEnv returns the variables that have Claude Code run [NetworkScript]. There are none for a role that lists
// no host, or that names a file of its own.
func (s Site) NetworkEnv(p policy.Policy) map[string]string {
	domains := p.Confine.List(policy.ConfineDomains)
	if len(domains) == 0 || s.NetworkScript == "" || p.SetsVariable(EnvFileVar) {
		return nil
	}
	return NetworkEnvFor(s.NetworkScript, domains)
}

// NetworkEnvFor returns the variables that have a copy of [NetworkScript] serve those entries of confine.domains.
func NetworkEnvFor(script string, domains []string) map[string]string {
	return map[string]string{EnvFileVar: script, loopbackVar: strings.Join(Loopback(domains), " ")}
}

// Loopback returns the entries of confine.domains that get a relay, one for each port.
func Loopback(domains []string) []string {
	var addresses, ports []string
	for _, domain := range domains {
		host, port := splitDomain(domain)
		if isLoopback(host) && CheckDomain(domain) == nil && !slices.Contains(ports, port) {
			addresses = append(addresses, domain)
			ports = append(ports, port)
		}
	}
	return addresses
}

// CheckDomain returns why no command could reach an entry of confine.domains, or nil.
func CheckDomain(domain string) error {
	host, portText := splitDomain(domain)
	port, _ := strconv.Atoi(portText) // It is 0 if the entry has none.
	switch {
	case port > highestPort:
		return diag.Errorf("%q has no valid port", domain).Hintf("a port is at most %d", highestPort)
	case !isLoopback(host):
		return nil
	case port == 0:
		return diag.Errorf("%q needs a port, since commands reach this machine only on listed ports", domain).
			Hintf("write it as localhost:8080; a server that a command starts for itself needs no entry")
	case host == "::1":
		return diag.Errorf("the sandbox cannot relay %q", domain).Hintf("write localhost:%d", port)
	case port < lowestRelayPort || port == httpProxyPort || port == socksProxyPort:
		return diag.Errorf("the sandbox cannot relay %q, since that port is reserved in it", domain).
			Hintf("move the server to a port from %d up, other than %d and %d",
				lowestRelayPort, socksProxyPort, httpProxyPort)
	}
	return nil
}

// splitDomain takes an entry of confine.domains apart. The port is "" if it has none.
func splitDomain(domain string) (host, port string) {
	host, port, err := net.SplitHostPort(domain)
	if err != nil {
		return strings.Trim(domain, "[]"), ""
	}
	return host, port
}

// isLoopback reports whether programs in the sandbox go to the host without the proxy.
func isLoopback(host string) bool { return host == "localhost" || host == "127.0.0.1" || host == "::1" }
