package rule

import "slices"

// Answer is what the model can say. Callers take Unknown as the unsafe answer.
type Answer uint8

// The answers. Unknown also stands for a question on which the builds differ.
const (
	Unknown Answer = iota
	No
	Yes
)

func (a Answer) String() string { return [...]string{"unknown", "no", "yes"}[a] }

// and is No if either answer is, and otherwise Unknown if either is.
func (a Answer) and(b Answer) Answer {
	if a == No || b == No {
		return No
	}
	return min(a, b)
}

// or is Yes if either answer is, and otherwise Unknown if either is.
func (a Answer) or(b Answer) Answer {
	if a == Yes || b == Yes {
		return Yes
	}
	return min(a, b)
}

// List is the list that a rule stands in. The same text matches more as a deny than as an allow.
type List uint8

// The lists. A rule under ask matches as a deny does.
const (
	Allow List = iota
	Deny
	Ask
)

// String returns the list's key in a settings file.
func (l List) String() string { return [...]string{"allow", "deny", "ask"}[l] }

// Reason is the kind of cause that a [Verdict] has.
type Reason uint8

// The reasons.
const (
	// Undecidable means that the model cannot tell, or that the builds differ.
	Undecidable Reason = iota
	// ByDeny means that a deny refuses the call.
	ByDeny
	// ByAllow means that an allow lets the call run.
	ByAllow
	// NeedsNoRule means that Claude Code lets any role make the call.
	NeedsNoRule
	// Unlisted means that the call is refused for want of an allow.
	Unlisted
	// NeedsExactRule means that no wildcard can allow the command, since Claude Code
	// cannot tell from its text what it does.
	NeedsExactRule
	// NeedsPerson means that Claude Code would ask a person whatever is allowed.
	NeedsPerson
)

// String returns the reason in a few words.
func (r Reason) String() string {
	return [...]string{
		Undecidable:    "cannot tell",
		ByDeny:         "a deny",
		ByAllow:        "an allow",
		NeedsNoRule:    "needs no rule",
		Unlisted:       "no allow matches",
		NeedsExactRule: "no wildcard allows it",
		NeedsPerson:    "needs a person's approval",
	}[r]
}

// Verdict is what a role in dontAsk mode does with a call.
type Verdict struct {
	Allowed Answer
	// Rule is the rule that decided, if one did. For a command line that needs
	// several allows it is the first; Parts has them all.
	Rule   Rule
	Reason Reason
	// Detail says more about the reason, as a clause such as "it runs cd twice". It may be empty.
	Detail string
	// Parts holds each simple command of a command line, and each file that Claude
	// Code checks for it.
	Parts []Part
}

// Because says what decided the call, as a clause.
func (v Verdict) Because() string {
	switch {
	case v.Reason == ByDeny:
		return "the deny " + v.Rule.String() + " matches"
	case v.Reason == ByAllow:
		return "the allow " + v.Rule.String() + " matches"
	case v.Reason == NeedsNoRule:
		return "it needs no rule"
	case v.Reason == NeedsPerson:
		return "Claude Code would ask a person, since " + v.Detail
	case v.Detail != "":
		return v.Reason.String() + ", since " + v.Detail
	}
	for _, part := range v.Parts {
		if part.Reason == Unlisted && len(v.Parts) > 1 {
			return "no allow matches " + part.Call.String()
		}
	}
	return v.Reason.String()
}

// Part is one simple command of a command line, or one file that it reads or writes.
type Part struct {
	// Call is a Bash call without redirections, or a Read or Write call with an absolute path.
	Call Call
	// Words are a command's program and arguments as an allow sees them: unquoted,
	// and without the wrappers and variables that Claude Code looks past.
	Words []string
	// ReadOnly means that the command would need no allow, whether or not one matches it.
	ReadOnly bool
	Verdict
}

func denied(r Rule) Verdict  { return Verdict{Allowed: No, Rule: r, Reason: ByDeny} }
func allowed(r Rule) Verdict { return Verdict{Allowed: Yes, Rule: r, Reason: ByAllow} }
func needsNoRule() Verdict   { return Verdict{Allowed: Yes, Reason: NeedsNoRule} }

func refused(reason Reason, detail string) Verdict {
	return Verdict{Allowed: No, Reason: reason, Detail: detail}
}

func undecidable(detail string) Verdict { return Verdict{Detail: detail} }

// worse returns the verdict on a call that needs both v and other to be allowed.
func (v Verdict) worse(other Verdict) Verdict {
	if other.severity() > v.severity() {
		return other
	}
	return v
}

// reasonsBySeverity runs from the reason that lets a call run most easily to the one that refuses it most firmly.
var reasonsBySeverity = []Reason{NeedsNoRule, ByAllow, Undecidable, Unlisted, NeedsExactRule, NeedsPerson, ByDeny}

func (v Verdict) severity() int { return slices.Index(reasonsBySeverity, v.Reason) }
