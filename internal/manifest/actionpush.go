package manifest

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

var pushKeys = []string{"url", "base", "branches", "protect", "token"}

var (
	// scpAddress is git's short form of an SSH address, such as git@host:acme/shop.git.
	scpAddress = lazyregexp.New(`^(\w[\w.-]*@)?\w[\w.-]*:[^:@-][^@]*$`)
	branchName = lazyregexp.New(`^\w[\w.+@-]*(/\w[\w.+@-]*)*$`)
)

const remoteHint = "write https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH, or the path of a local repository"

func (r *reader) pushAction(n *yaml.Node) *policy.PushAction {
	fields := r.fields(n, "push", pushKeys)
	for _, key := range []string{"url", "base", "branches"} {
		if fields[key] == nil && (n.Kind == yaml.MappingNode || isNull(n)) {
			r.problem(n, "push has no %s", key).
				Hintf("a push needs all three, such as url: https://HOST/PATH, base: main and branches: [agent/*]")
		}
	}
	if fields["branches"] != nil && isEmpty(fields["branches"]) {
		r.problem(fields["branches"], "branches is empty, so nothing could be pushed").Hintf("write [agent/*]")
	}
	push := &policy.PushAction{
		URL:      r.remote(fields["url"]),
		Base:     r.baseBranch(fields["base"]),
		Branches: r.pushGlobs(fields["branches"], "branches"),
		Protect:  r.pushGlobs(fields["protect"], "protect"),
		Token:    r.secretName(fields["token"], "token"),
	}
	if push.Base != "" && slices.Contains(push.Branches, push.Base) {
		r.problem(fields["branches"], "branches has %s, but the base is never pushed to", push.Base).
			Hintf("list the branches that are made from it, such as agent/*")
	}
	if push.Token != "" && push.URL != "" {
		r.checkTokenTransport(fields["token"], push.URL)
	}
	return push
}

// remote reads the address of a repository. No message repeats it, since it may hold a token.
func (r *reader) remote(n *yaml.Node) string {
	address := r.word(n, "url")
	beforeSlash, _, _ := strings.Cut(address, "/")
	switch {
	case address == "":
		return ""
	case strings.Contains(address, "{{") || strings.Contains(address, "${"):
		r.problem(n, "url is fixed, so it takes no template or variable").Hintf("write one action for each repository")
	case strings.ContainsFunc(address, unicode.IsControl):
		r.problem(n, "url holds a control character").Hintf("write it on one line")
	case strings.Contains(address, "://"):
		return r.remoteURL(n, address)
	case scpAddress().MatchString(address):
		return address
	case strings.Contains(beforeSlash, ":") || !strings.ContainsAny(address[:1], "/."):
		r.problem(n, "url is not the address of a repository").Hintf(remoteHint + ", starting with / or ./")
	default:
		return r.path(n, "url")
	}
	return ""
}

func (r *reader) remoteURL(n *yaml.Node, address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !isRemoteURL(parsed) || !strings.HasPrefix(address, parsed.Scheme) {
		r.problem(n, "url is not the address of a repository").Hintf(remoteHint)
		return ""
	}
	_, hasPassword := parsed.User.Password()
	// Over HTTP, a name with no password is often a token too.
	hasLogin := hasPassword || (parsed.User != nil && parsed.Scheme != "ssh")
	if hasLogin || strings.ContainsAny(address, "?#") {
		r.problem(n, "url has a login or a query, which can hold a token").
			Hintf("take it out, declare the token under secrets, and name that secret under push.token")
		return ""
	}
	return address
}

func isRemoteURL(address *url.URL) bool {
	if address.Scheme == "file" {
		return address.Host == "" && address.Path != ""
	}
	host := address.Hostname()
	looksLikeOption := strings.HasPrefix(host, "-") || strings.HasPrefix(address.User.Username(), "-")
	return slices.Contains([]string{"https", "http", "ssh"}, address.Scheme) && host != "" && !looksLikeOption
}

// checkTokenTransport refuses a token that would not be used, or that would cross a network as plain text.
func (r *reader) checkTokenTransport(token *yaml.Node, address string) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || !slices.Contains([]string{"https", "http"}, parsed.Scheme):
		r.problem(token, "only a push over HTTPS takes a token").
			Hintf("remove it; a local path needs none, and SSH uses the keys of the role's user")
	case parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
		r.problem(token, "the token would go to %s over plain HTTP", parsed.Hostname()).Hintf("start url with https://")
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}

func (r *reader) baseBranch(n *yaml.Node) string {
	name := r.word(n, "base")
	isRef := strings.HasPrefix(name, "refs/") || strings.Contains(name, "..") || name == "HEAD"
	if name != "" && (isRef || !branchName().MatchString(name)) {
		r.problem(n, "%q will not do as base", name).Hintf("write the plain name of a branch, such as main")
	}
	return name
}

// pushGlobs reads globs of branches or of paths. One that could match nothing is a mistake.
func (r *reader) pushGlobs(n *yaml.Node, what string) []string {
	var globs []string
	for _, item := range r.list(n, what) {
		glob := r.word(item, "an entry of "+what)
		if hint := globMistake(glob, what); hint != "" && glob != "" {
			r.problem(item, "%q will not do in %s", glob, what).Hintf("%s", hint)
		}
		globs = append(globs, glob)
	}
	return globs
}

// globMistake says how to mend a glob, or returns "" if it is right.
func globMistake(glob, key string) string {
	segments := strings.Split(glob, "/")
	isMalformed := func(segment string) bool {
		_, err := path.Match(segment, "")
		return err != nil
	}
	switch {
	case slices.ContainsFunc(segments, isMalformed):
		return "close the [, or escape it with a backslash"
	case strings.ContainsAny(glob, "{}"):
		return "a glob takes no template and no braces; list each alternative"
	case strings.HasPrefix(glob, "!"):
		return "a glob cannot be negated; list what should match"
	case strings.HasSuffix(glob, "/"):
		return "end it with ** for all that is below it"
	case slices.Contains(segments, "") || slices.Contains(segments, ".") || slices.Contains(segments, ".."):
		return "write it with no leading or doubled slash, and with no . or .. as a part"
	case key == "branches" && segments[0] == "refs":
		return "leave refs/heads/ out"
	}
	return ""
}
