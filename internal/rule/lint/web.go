package lint

import (
	"strings"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// address finds the host in what people write for one. url.Parse would refuse a * in it.
var address = lazyregexp.New(`^\s*(?:(?i:domain):\s*)*` +
	`(?:[\w*]+://)?(?:[^/?#]*@)?` + // These are the scheme and the user.
	`(\[[^\]]*\]|[^\s/:?#]*)` + // This is the host.
	`(?::[0-9*]*)?\s*(?:[/?#].*)?$`) // These are the port and the path.

// webFlaw finds a WebSearch or WebFetch rule that cannot match.
func webFlaw(r rule.Rule, list rule.List) Flaw {
	cause := r.SkipCause(list)
	_, isDomain := r.Domain()
	switch {
	case cause == rule.SkipSearchWildcard:
		const why = "is skipped, because WebSearch takes no wildcard"
		return Flaw{Kind: SkippedRule, Why: why, Fix: rule.ForTool("WebSearch")}
	case cause == rule.SkipNotDomain:
		return hostFlaw(SkippedRule, "is skipped, because WebFetch takes domain:HOST", r.Spec())
	case r.Tool() == "WebFetch" && !r.IsWholeTool() && !isDomain:
		return hostFlaw(DomainRule, "never matches, because it is compared with the host's name alone", r.Spec())
	}
	return Flaw{}
}

// hostFlaw offers the rule for the host that text names, if it names one.
func hostFlaw(kind FlawKind, why, text string) Flaw {
	flaw := Flaw{Kind: kind, Why: why, Advice: "name a host, as in WebFetch(domain:example.com)"}
	groups := address().FindStringSubmatch(text)
	if groups == nil {
		return flaw
	}
	host := groups[1]
	if strings.HasPrefix(host, ".") {
		host = "*" + host
	}
	fix := rule.ForTool("WebFetch").WithSpec("domain:" + host)
	if _, isDomain := fix.Domain(); isDomain && !strings.EqualFold(host, "domain") {
		flaw.Fix = fix
	}
	return flaw
}
