package suggest

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// Obstacle says why no rule is suggested for a call, and what to do about it.
type Obstacle struct {
	Why     string `json:"why"`
	Instead string `json:"instead"`
}

const byHand = "add a rule by hand if the role is meant to do this"

var (
	holdsSecret = Obstacle{
		Why:     "a rule for it would hold a credential",
		Instead: "pass the credential through the environment or a file, and replace the one that was recorded",
	}
	secretCall  = Obstacle{"it may print or change a credential", byHand}
	privateFile = Obstacle{"it names a file that may hold credentials", byHand}
)

// options are the rules that could meet one need: a simple command, a file, or another tool's call.
type options struct {
	// wide also allows the calls of the same kind.
	wide rule.Rule
	// needsEvidence means that wide is offered only if two different calls ask for it.
	needsEvidence bool

	// exact allows this call alone.
	exact rule.Rule
	// kind groups exact rules. If many of one kind are each used once, none is offered.
	kind string
	// seldomRepeats means that exact is not worth offering for a single use.
	seldomRepeats bool

	// obstacle is reported if neither rule is offered.
	obstacle Obstacle
}

func noRule(why, instead string) options { return options{obstacle: Obstacle{why, instead}} }

// need is one thing that keeps a call from running.
type need struct {
	subject string
	options
}

// detail says which of the options to work out. An exact rule costs most, since its text is
// searched for credentials.
type detail bool

const (
	wideOnly     detail = false
	wideAndExact detail = true
)

// sourcesScript matches a line that first sets up its shell, as for a virtual environment.
var sourcesScript = lazyregexp.New(`(^|&& |; )(source|\.) `)

// needs returns what keeps a call from running under a set of rules, given its verdict there.
func (s *Suggester) needs(set *rule.Set, c RecordedCall, v rule.Verdict, d detail) (needs []need) {
	if v.Allowed == rule.Yes {
		return nil
	}
	for _, part := range v.Parts {
		if v.Reason != rule.ByDeny && part.Allowed != rule.Yes {
			needs = append(needs, need{part.Call.String(), s.forPart(set, c, part, d)})
		}
	}
	if tool, _ := rule.LookupTool(c.Tool); len(needs) == 0 && tool.Subject == rule.CommandSubject {
		obstacle := s.obstacleIn(v)
		if v.Reason == rule.NeedsExactRule && sourcesScript().MatchString(c.Input) {
			obstacle.Instead = "set the script's variables under settings.env, " +
				"or have the agent name the program by its path, as in .venv/bin/pytest"
		}
		return []need{{c.String(), options{obstacle: obstacle}}}
	}
	if len(needs) == 0 {
		return []need{{c.String(), s.forPart(set, c, rule.Part{Call: c.Call, Verdict: v}, d)}}
	}
	return needs
}

func (s *Suggester) forPart(set *rule.Set, c RecordedCall, part rule.Part, d detail) options {
	tool, _ := rule.LookupTool(part.Call.Tool)
	switch {
	case part.Reason == rule.ByDeny, part.Reason == rule.NeedsPerson:
		return options{obstacle: s.obstacleIn(part.Verdict)}
	case tool.Subject == rule.CommandSubject:
		return s.forCommand(set, part, c.Dir, d)
	case tool.Subject == rule.PathSubject && part.Reason == rule.Unlisted:
		return forFile(set, part.Call, part.Call.Tool != c.Tool)
	case tool.Subject == rule.PathSubject:
		return options{obstacle: s.obstacleIn(part.Verdict)}
	}
	return forOtherTool(set, part.Call)
}

// forOtherTool offers the one rule that there is for a host, a skill or a tool.
func forOtherTool(set *rule.Set, c rule.Call) options {
	exact, ok := rule.ForCall(c, set.Place())
	host, _ := exact.Domain()
	_, name, _ := c.MCP()
	_, known := rule.LookupTool(c.Tool)
	switch {
	case !ok, !known && name == "":
		return noRule("fleet knows no rule for this call alone", byHand)
	case mentions(name, destructiveVerbs, []string{"apply", "merge", "remove"}),
		// The word is a noun in a name such as get_latest_release.
		mentions(name, destructiveSubcommands) && !mentions(name, []string{"get", "list"}):
		return noRule("it may delete, overwrite or publish", byHand)
	case mentions(name, secretWords):
		return options{obstacle: secretCall}
	case mentions(name, []string{"bash", "eval", "evaluate", "exec", "execute", "shell"}),
		mentions(name, []string{"run"}) && mentions(name, []string{"code", "command", "script", "sql"}):
		return noRule("it runs code that it is handed, so a rule for it could allow anything", byHand)
	case net.ParseIP(strings.Trim(host, "[]")) != nil, host == "localhost", strings.HasSuffix(host, ".internal"):
		return noRule("it fetches from a bare address or an internal host", byHand)
	}
	return options{exact: exact, obstacle: Obstacle{"no rule allows it", byHand}}
}

func (s *Suggester) obstacleIn(v rule.Verdict) Obstacle {
	const simpler = "have the agent use plainer commands, or wrap these in a script and allow that"
	because := ""
	if v.Detail != "" {
		because = ": " + shown(rule.Call{Input: v.Detail}).Input
	}
	switch v.Reason {
	case rule.ByDeny:
		return s.deniedBy(v.Rule)
	case rule.Undecidable:
		return Obstacle{"fleet cannot tell what would allow it" + because, "ask a build with fleet explain"}
	case rule.NeedsPerson:
		return Obstacle{
			Why:     "Claude Code would ask a person, whatever is allowed" + because,
			Instead: "say in the role's CLAUDE.md how to work without it",
		}
	default:
		return Obstacle{"Claude Code lets no wildcard allow it" + because, simpler}
	}
}

func (s *Suggester) deniedBy(deny rule.Rule) Obstacle {
	if !slices.Contains(s.role.Deny, deny) {
		// The deny is one that comes with a suggested wildcard.
		return riskyOption
	}
	return Obstacle{
		Why:     "the role denies " + deny.String(),
		Instead: cmp.Or(s.role.Why(deny), "give the deny a why, so that the agent hears what to do instead"),
	}
}

// objection says why a rule must not be offered, if there is a reason.
func (s *Suggester) objection(r rule.Rule) Obstacle {
	o, asked := s.objections[r]
	switch {
	case asked:
		return o
	case holdsCredential(strings.ReplaceAll(r.String(), `\*`, "*")):
		o = holdsSecret
	case slices.Contains(s.role.Allow, r):
		o = Obstacle{"the role has a rule for it, which is not enough", "ask a build with fleet explain"}
	case s.role.Retired:
		o = Obstacle{"the role is retired", "stop whatever still starts it"}
	default:
		if why := s.role.Objection(r); why != "" {
			o = Obstacle{why, "have the agent work without it, or ask whoever owns the policy"}
		}
	}
	s.objections[r] = o
	return o
}
