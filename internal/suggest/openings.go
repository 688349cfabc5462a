package suggest

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// Opening is an entry that a role's sandbox lacked.
type Opening struct {
	policy.ConfineItem
	// Calls counts the commands that ran the toolchain, or that were kept from the host.
	Calls int `json:"calls"`
	// Withheld says why the role must not have the entry, or is "".
	Withheld string `json:"withheld,omitempty"`
}

// countToolchains counts a command line, which was made some times, for each toolchain that it runs.
func countToolchains(counts map[string]int, v rule.Verdict, times int) {
	runs := map[string]bool{}
	for _, part := range v.Parts {
		if words := withoutVariables(part.Words); len(words) > 0 {
			runs[confine.ToolchainOf(words[0])] = true
		}
	}
	delete(runs, "")
	for name := range runs {
		counts[name] += times
	}
}

// draftToolchains adds the toolchains that the role lacks, of the commands that run once the report's rules are added.
func (s *Suggester) draftToolchains(report *Report, sandbox Sandbox) {
	counts := maps.Clone(s.toolchains)
	final := s.with(report.Allows())
	for c, use := range s.refused {
		if c.Tool == "Bash" && len(report.Advice(c).Rules) > 0 {
			countToolchains(counts, final.judge(c), use.Count)
		}
	}
	for _, name := range s.role.Confine.List(policy.ConfineToolchains) {
		delete(counts, name)
	}
	report.open(policy.ConfineToolchains, counts, sandbox)
}

// draftHosts moves the refused hosts that the role could be given from the report's unsolved calls to its openings.
func (s *Suggester) draftHosts(report *Report, sandbox Sandbox) {
	counts := map[string]int{}
	listed := s.role.Confine.List(policy.ConfineDomains)
	unsolved := []Unsolved{}
	for _, u := range report.Unsolved {
		address := strings.ToLower(u.Call.Input)
		switch {
		case u.Call.Tool != hook.NetworkTool || u.Obstacle != refusedHost:
			unsolved = append(unsolved, u)
		case slices.ContainsFunc(listed, func(entry string) bool { return coversAddress(entry, address) }):
			// The role has gained the host since.
			report.Refused -= u.Count
		case isPublicWebAddress(address):
			counts[address] += u.Count
		default:
			u.Obstacle = oddHost
			unsolved = append(unsolved, u)
		}
	}
	report.Unsolved = unsolved
	report.open(policy.ConfineDomains, counts, sandbox)
}

// open adds an opening under key for each value, with the most needed first.
func (r *Report) open(key policy.ConfineKey, calls map[string]int, sandbox Sandbox) {
	values := slices.SortedFunc(maps.Keys(calls), func(a, b string) int {
		return cmp.Or(calls[b]-calls[a], cmp.Compare(a, b))
	})
	for _, value := range values {
		item := policy.ConfineItem{Key: key, Value: value}
		opening := Opening{ConfineItem: item, Calls: calls[value], Withheld: sandbox.Objection(item)}
		r.Confine = append(r.Confine, opening)
	}
}

var (
	refusedHost = Obstacle{
		Why:     "the sandbox kept a command from this host",
		Instead: "list the host under confine.domains if the role is meant to reach it",
	}
	oddHost = Obstacle{
		Why:     "the sandbox kept a command from it, and it is not a plain public name on port 80 or 443",
		Instead: refusedHost.Instead,
	}

	// webAddress matches a name in ASCII with a port of the web. A longer label than any common one may carry data.
	webAddress = lazyregexp.New(`^([a-z0-9][a-z0-9-]{0,31}\.){1,5}[a-z]{2,24}:(80|443)$`)
	// misleadingName matches a name of a private network, one that spells an address, and one that may imitate another.
	misleadingName = lazyregexp.New(strings.Join([]string{
		`\.(arpa|corp|home|internal|intranet|lan|local|localdomain|localhost|onion|private|svc):`,
		`\d+[.-]\d+[.-]\d+[.-]\d+`,
		`(^|\.)xn--`,
	}, "|"))
)

// isPublicWebAddress reports whether HOST:PORT is fit to be drafted. Any command can print a refusal
// of any text, so the address is not known to be a host at all.
func isPublicWebAddress(address string) bool {
	return webAddress().MatchString(address) && !misleadingName().MatchString(address) && !holdsCredential(address)
}

// coversAddress reports whether an entry of confine.domains opens HOST:PORT.
func coversAddress(entry, address string) bool {
	if _, _, err := net.SplitHostPort(entry); err != nil {
		address = address[:max(strings.LastIndex(address, ":"), 0)]
	}
	if suffix, isWildcard := strings.CutPrefix(entry, "*"); isWildcard {
		return strings.HasSuffix(address, suffix)
	}
	return entry == address
}
