package rule

import (
	"encoding/binary"
	"slices"
	"strings"

	"fleet/internal/rule/shell"
)

// Query asks many roles whether they can make some call that one rule matches. It remembers
// its answers, since roles mostly differ in rules that have no bearing on it. For 1,000 roles
// that takes a tenth of a second in place of more than one. It is not safe for concurrent use.
type Query struct {
	asked Rule
	// words are those that the asked command starts with.
	words []string
	// denied holds only the asked rule, as a deny.
	denied *Set
	// compound is set if the asked command holds another, for which a rule of another program may decide.
	compound bool
	// namesFiles is set if the asked command names a file, so that the role's folder matters.
	namesFiles bool

	related map[Rule]bool
	answers map[string]Ability
}

// Ability is what a role's rules say about a [Query].
type Ability struct {
	// Answer, By and Example are what [Set.Can] returns.
	Answer  Answer
	By      Rule
	Example Call
	// Indirect is an allow that could get there through a program that runs anything, or
	// through another spelling of the command. It is zero if there is none.
	Indirect Rule
}

// NewQuery returns a query for the calls that asked matches as a deny.
func NewQuery(asked Rule) *Query {
	words, _ := asked.Words()
	q := &Query{
		asked:   asked,
		words:   words,
		denied:  asked.alone(Deny, Place{}),
		related: map[Rule]bool{},
		answers: map[string]Ability{},
	}
	if asked.IsCommand() && !asked.IsWholeTool() {
		for _, call := range asked.Examples(Place{}) {
			q.compound = q.compound || hidesCommand(call.Input)
			q.namesFiles = q.namesFiles || len(shell.Parse(call.Input).Files("/", Place{}.abs)) > 0
		}
	}
	return q
}

// Ask puts the query to one role. It calls at only if the answer can depend on the role's folder.
func (q *Query) Ask(allow, deny []Rule, directories []string, at func() Place) Ability {
	if q.asked.IsCommand() && !q.compound {
		allow = slices.DeleteFunc(slices.Clone(allow), q.unrelated)
		deny = slices.DeleteFunc(slices.Clone(deny), q.unrelated)
	}
	if !q.asked.IsCommand() || q.namesFiles {
		return q.judge(allow, deny, directories, at())
	}
	// An Edit allow matters only where another allow spells out a command that writes.
	withoutEdits := slices.DeleteFunc(slices.Clone(allow), func(r Rule) bool { return r.Tool() == "Edit" })
	found := q.judgeOnce(withoutEdits, deny, directories)
	if found.Answer == Yes || len(withoutEdits) == 0 {
		return found
	}
	return q.judgeOnce(allow, deny, directories)
}

// unrelated reports whether r is for another program, and one that cannot start the asked command.
func (q *Query) unrelated(r Rule) bool {
	related, known := q.related[r]
	if !known {
		words, _ := r.Words()
		mayBeSameProgram := len(words) == 0 || len(q.words) == 0 || words[0] == q.words[0]
		related = mayBeSameProgram || Launches(words) || r.Runner() != "" || q.respells(r)
		q.related[r] = related
	}
	return !related
}

// respells reports whether an allow is for the asked command in another spelling.
func (q *Query) respells(allow Rule) bool {
	words, _ := allow.Words()
	_, evades := q.denied.Evades(strings.Join(words, " "))
	return evades
}

func (q *Query) judgeOnce(allow, deny []Rule, directories []string) Ability {
	key := keyOf(Texts(allow), Texts(deny), directories)
	found, known := q.answers[key]
	if !known {
		found = q.judge(allow, deny, directories, Place{})
		q.answers[key] = found
	}
	return found
}

// keyOf returns a text that no other lists give. Each part stands behind its length.
func keyOf(lists ...[]string) string {
	var key []byte
	for _, list := range lists {
		key = binary.AppendUvarint(key, uint64(len(list)))
		for _, text := range list {
			key = binary.AppendUvarint(key, uint64(len(text)))
			key = append(key, text...)
		}
	}
	return string(key)
}

func (q *Query) judge(allow, deny []Rule, directories []string, at Place) (found Ability) {
	set := NewSet(allow, deny, directories, at)
	found.Answer, found.By, found.Example = set.Can(q.asked)
	for _, r := range allow {
		_, overruled := set.Overrules(r)
		direct, _ := q.asked.Overlaps(r, at)
		if !overruled && (set.OpenRunner(r) != "" || (direct == No && q.respells(r))) {
			found.Indirect = r
			break
		}
	}
	return found
}
