package action

import (
	"maps"
	"slices"
	"strings"
)

// inherited lists the variables that a program needs to find other programs, to speak the user's language, and to
// reach a host from behind a company's proxy.
var inherited = []string{
	"PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "NODE_EXTRA_CA_CERTS",
	"REQUESTS_CA_BUNDLE",
}

// BareEnvironment returns the few entries of environ that a program outside the sandbox inherits. HOME is not among
// them, because the files there hold the user's other credentials.
func BareEnvironment(environ []string) []string {
	bare := []string{}
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(inherited, name) {
			bare = append(bare, entry)
		}
	}
	return bare
}

// entriesOf returns variables in the form of [os.Environ], in order of name.
func entriesOf(variables map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entries = append(entries, name+"="+variables[name])
	}
	return entries
}
