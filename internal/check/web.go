package check

import (
	"regexp"
	"strings"

	"fleet/internal/rule"
)

var (
	// plainDomain is a specifier that holds a host's name or address, and nothing else.
	plainDomain = regexp.MustCompile(`^domain:(?:[^\s/:@?#.\[\]][^\s/:@?#\[\]]*|\[[0-9A-Fa-f:.*]+\])$`)
	// address finds the host in what people write for one. url.Parse would refuse a * in it.
	address = regexp.MustCompile(`^\s*(?:(?i:domain):\s*)*(?:[\w*]+://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^\s/:?#]*)(?::[0-9*]*)?\s*(?:[/?#].*)?$`)
)

func webFlaw(r listed) flaw {
	switch spec := r.Spec(); {
	case spec == "" || spec == "*":
	case r.Tool() == "WebSearch" && strings.ContainsAny(spec, "*?"):
		return flaw{code: SkippedRule, why: "is skipped, because WebSearch takes no wildcard", meant: rule.Parse("WebSearch")}
	case r.Tool() != "WebFetch":
	case !strings.HasPrefix(spec, "domain:") || strings.Contains(spec, "://"):
		return hostFlaw(SkippedRule, "is skipped, because WebFetch takes domain:HOST", spec)
	case !plainDomain.MatchString(spec):
		return hostFlaw(DomainRule, "never matches, because it is compared with the host's name alone", spec)
	}
	return flaw{}
}

// hostFlaw offers the rule for the host that text names, if it names one.
func hostFlaw(code Code, why, text string) flaw {
	f := flaw{code: code, why: why, advice: "name a host, as in WebFetch(domain:example.com)"}
	if m := address.FindStringSubmatch(text); m != nil {
		spec := "domain:" + m[1]
		if strings.HasPrefix(m[1], ".") {
			spec = "domain:*" + m[1]
		}
		if plainDomain.MatchString(spec) && !strings.EqualFold(m[1], "domain") {
			f.meant = withSpec("WebFetch", spec)
		}
	}
	return f
}
