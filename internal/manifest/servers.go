package manifest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// MaxServers is the most MCP servers that a role may have.
const MaxServers = 200

var serverKeys = []string{"command", "env", "secrets", "url", "headers"}

var (
	// serverName leaves out what would make a rule such as mcp__NAME__TOOL ambiguous.
	serverName   = lazyregexp.New(`^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$`)
	variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = lazyregexp.New(`^[A-Za-z0-9_-]+$`)
)

// serverEntry is one entry under servers.
type serverEntry struct {
	policy.Entry[policy.Server]
	// removed means that the entry is null, which takes out an inherited server.
	removed bool
}

func (r *reader) servers(n *yaml.Node, layerName string) []serverEntry {
	pairs := r.pairs(n, "servers")
	if len(pairs) > MaxServers {
		r.problem(n, "servers is over the limit of %d entries", MaxServers).Hintf("give it fewer")
		return nil
	}
	var entries []serverEntry
	for _, p := range pairs {
		name := p.key.Value
		if !serverName().MatchString(name) || len(name) > maxName {
			r.problem(p.key, "%q will not do as a server's name", name).
				Hintf("use up to %d letters, digits and dashes, with single underscores between them", maxName)
		}
		if strings.EqualFold(name, policy.ActionServer) {
			r.problem(p.key, "a server cannot be named %s, since fleet serves the actions under that name", name).
				Hintf("rename it, and the rules that start with mcp__%s", name)
		}
		entry := serverEntry{removed: isNull(p.value)}
		if !entry.removed {
			entry.Value = r.server(p.value, "the server "+name)
		}
		entry.Value.Name = name
		entry.Origin = r.origin(p.key, layerName)
		entries = append(entries, entry)
	}
	return entries
}

func (r *reader) server(n *yaml.Node, what string) policy.Server {
	fields := r.fields(n, what, serverKeys)
	hasCommand := fields["command"] != nil
	hasURL := fields["url"] != nil
	switch {
	case n.Kind != yaml.MappingNode:
		// That has been reported.
	case hasCommand == hasURL:
		r.problem(n, "%s must have either command or url", what).
			Hintf("write command: [PROGRAM, ARGUMENT] or url: ADDRESS; a later layer replaces a server whole")
	case hasCommand && fields["headers"] != nil:
		r.problem(fields["headers"], "%s has a command, so it takes no headers", what).Hintf("use env")
	case hasURL && fields["env"] != nil:
		r.problem(fields["env"], "%s has a url, so it takes no env", what).Hintf("use headers")
	case hasURL && fields["secrets"] != nil:
		r.problem(fields["secrets"], "%s has a url, so it takes no secrets", what).
			Hintf("only a program that fleet starts can be given one; use a command that connects to that url")
	}
	env := r.namedTexts(fields["env"], "env", variableName())
	return policy.Server{
		Command: r.command(fields["command"]),
		Env:     env,
		Secrets: r.serverSecrets(fields["secrets"], env),
		URL:     r.serverURL(fields["url"]),
		Headers: r.namedTexts(fields["headers"], "headers", headerName()),
	}
}

func (r *reader) serverSecrets(n *yaml.Node, env map[string]string) map[string]string {
	if r.isTeamFile && !isNull(n) {
		r.problem(n, "an included file cannot give a secret to a server").
			Hintf("ask for a profile with this server in the top file, and use that")
		return nil
	}
	return r.givenSecrets(n, env)
}

// command reads a program and its arguments.
func (r *reader) command(n *yaml.Node) []string {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
		r.problem(n, "command must be a list of a program and its arguments").
			Hintf("write command: [PROGRAM, ARGUMENT]; no shell splits it")
		return nil
	}
	items := r.list(n, "command")
	command := []string{r.word(items[0], "a program")}
	for _, item := range items[1:] {
		argument, _ := r.text(item, "an argument")
		command = append(command, argument)
	}
	return command
}

func (r *reader) serverURL(n *yaml.Node) string {
	address := r.word(n, "url")
	// Claude Code replaces ${NAME} with a variable, so such an address cannot be judged here.
	if address == "" || strings.Contains(address, "${") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) {
		r.problem(n, "url is not an HTTP address").Hintf("start it with https:// or http://, and a host")
	}
	return address
}

// namedTexts reads a map of texts, whose keys must match names. It returns nil for an empty one.
func (r *reader) namedTexts(n *yaml.Node, what string, names *regexp.Regexp) map[string]string {
	pairs := r.pairs(n, what)
	if len(pairs) == 0 {
		return nil
	}
	texts := map[string]string{}
	for _, p := range pairs {
		if !names.MatchString(p.key.Value) {
			r.problem(p.key, "%q will not do as a name in %s", p.key.Value, what).Hintf("write NAME: VALUE")
		}
		texts[p.key.Value], _ = r.text(p.value, what+"."+p.key.Value)
	}
	return texts
}

// addServers lays the servers of upper over those of l. Each replaces the one that has its name, as a whole.
func (l *layer) addServers(upper *layer) {
	l.servers = override(l.servers, upper.servers, func(entry serverEntry) string { return entry.Value.Name })
	l.servers = slices.DeleteFunc(l.servers, func(entry serverEntry) bool { return entry.removed })
}

func (g *guard) addedServers(_, l *layer) (found []guardedValue) {
	const why = "a server runs or connects outside the sandbox"
	for _, entry := range l.servers {
		if !entry.removed {
			found = append(found, guardedValue{pos: entry.Origin.Pos, key: "servers", why: why})
		}
		// teams_may_set has no such key, so only use.PROFILE gives a team a server that holds a secret.
		if len(entry.Value.Secrets) > 0 {
			found = append(found, guardedValue{pos: entry.Origin.Pos, key: "a server's secrets", why: why})
		}
	}
	return found
}
