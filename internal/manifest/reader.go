package manifest

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/yamlalias"
)

// reader takes typed values from YAML nodes. It notes each mistake and goes on
// with a zero value, so that one run finds them all. A nil node is a missing key.
type reader struct {
	Source
	// draft means that it is no mistake to list no roles.
	draft              bool
	problems, warnings diag.List
	// refusedSettings counts those of the problems that [reader.refuseSetting] reported.
	refusedSettings int
	// hookProgram is options.hook, once that has been read.
	hookProgram string
	// secrets holds those of the top file. An included file's reader has none.
	secrets []policy.Secret
	// isTeamFile means that the file is not the top file.
	isTeamFile bool
	// library holds the sources, which all the files of a manifest share.
	library *library
	// resolved counts the entries of the roles so far, and rendering the time that their messages took.
	resolved  int
	rendering time.Duration
}

// MaxProblems is how many mistakes of one file are reported.
const MaxProblems = 200

const (
	tooManyProblems     = "there are over %d mistakes, and the rest are not listed"
	tooManyProblemsHint = "mend the first ones"
)

// gaveUp reports whether so many mistakes were found that reading on would help nobody.
func (r *reader) gaveUp() bool { return r.countProblems() > MaxProblems }

// countProblems leaves out the refused settings, since those must not keep the other roles from being read.
func (r *reader) countProblems() int { return len(r.problems) - r.refusedSettings }

func (r *reader) problem(n *yaml.Node, format string, args ...any) *diag.Problem {
	switch {
	case r.gaveUp():
		return &diag.Problem{}
	case r.countProblems() == MaxProblems:
		r.problems.Add(r.PosOf(n), tooManyProblems, MaxProblems).Hintf(tooManyProblemsHint)
		return &diag.Problem{}
	}
	return r.problems.Add(r.PosOf(n), format, args...)
}

func isNull(n *yaml.Node) bool {
	return n == nil || (n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null")
}

// isEmpty reports whether n is null or a list with no entries.
func isEmpty(n *yaml.Node) bool {
	return isNull(n) || (n.Kind == yaml.SequenceNode && len(n.Content) == 0)
}

// pair is one entry of a map.
type pair struct{ key, value *yaml.Node }

// pairs returns a map's entries, with merge keys applied.
func (r *reader) pairs(n *yaml.Node, what string) []pair {
	if n = yamlalias.Follow(n); isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.problem(n, "%s must be a map", what).Hintf("write it as indented key: value lines")
		return nil
	}
	var own, merged []pair
	seen := make(map[string]*yaml.Node, len(n.Content)/2)
	for entry := range slices.Chunk(n.Content, 2) {
		key := yamlalias.Follow(entry[0])
		value := yamlalias.Follow(entry[1])
		switch first := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			r.problem(key, "a key in %s must be text", what).Hintf("put text that starts with { or [ in quotes")
		case key.ShortTag() == "!!merge":
			merged = append(merged, r.merged(value)...)
		case first != nil:
			r.problem(key, "the key %q stands twice in %s", key.Value, what).
				Hintf("merge it with the one on line %d", first.Line)
		default:
			own = append(own, pair{key: key, value: value})
			seen[key.Value] = key
		}
	}
	// The map's own keys win over merged ones, and an earlier merged key wins over a later one.
	merged = slices.DeleteFunc(merged, func(p pair) bool {
		overridden := seen[p.key.Value] != nil
		seen[p.key.Value] = p.key
		return overridden
	})
	return append(merged, own...)
}

func (r *reader) merged(n *yaml.Node) []pair {
	if n.Kind != yaml.SequenceNode {
		return r.pairs(n, "what << merges")
	}
	var all []pair
	for _, item := range n.Content {
		all = append(all, r.pairs(item, "what << merges")...)
	}
	return all
}

// misplaced holds the hints for keys that people reasonably expect.
var misplaced = map[string]string{
	"ask":                   "nobody can be asked in an unattended role: move each rule to allow or to deny",
	"mode":                  "every role runs in dontAsk mode, since any other sends prompts out; remove the key",
	"defaultMode":           "every role runs in dontAsk mode, since any other sends prompts out; remove the key",
	"permissions":           "write allow, deny and directories directly in a role, a profile or defaults",
	"additionalDirectories": `did you mean "directories"?`,
	"env":                   "write it under settings",
	"mcpServers":            `did you mean "servers"?`,
	"hooks":                 "write it under settings",
}

// fields returns a map's values by key. Keys that start with "x-" are the user's
// own, a place to put anchors.
func (r *reader) fields(n *yaml.Node, what string, keys []string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for _, p := range r.pairs(n, what) {
		key := p.key.Value
		switch {
		case slices.Contains(keys, key):
			fields[key] = p.value
		case misplaced[key] != "" && slices.Contains(keys, "allow"):
			r.problem(p.key, "%s cannot have the key %q", what, key).Hintf("%s", misplaced[key])
		case !strings.HasPrefix(key, "x-"):
			r.problem(p.key, "unknown key %q in %s", key, what).Hintf("%s", diag.KeyChoices(key, keys))
		}
	}
	return fields
}

func (r *reader) list(n *yaml.Node, what string) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.problem(n, "%s must be a list", what).Hintf(`put each entry on a line of its own, after "- "`)
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = yamlalias.Follow(item)
	}
	return items
}

// text returns a scalar as it was written, so that 1.10 and "no" stay text.
func (r *reader) text(n *yaml.Node, what string) (string, bool) {
	switch {
	case n == nil:
	case n.Kind != yaml.ScalarNode:
		r.problem(n, "%s must be text", what).Hintf(`put it in quotes if it holds ": " or starts with { or [`)
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		r.problem(n, "YAML reads %s as a tag", n.Tag).Hintf("put text that starts with ! in quotes")
	case isNull(n) && n.Value == "":
		r.problem(n, "%s has no value", what).Hintf("give it one, in quotes if it starts with #, or remove it")
	case strings.ContainsRune(n.Value, 0):
		r.problem(n, "%s holds a NUL character", what).Hintf("remove it")
	default:
		return n.Value, true
	}
	return "", false
}

// word is text that may not be empty.
func (r *reader) word(n *yaml.Node, what string) string {
	s, ok := r.text(n, what)
	if ok && strings.TrimSpace(s) == "" {
		r.problem(n, "%s is empty", what).Hintf("give it a value, or remove it")
		return ""
	}
	return s
}

// path is a word made absolute.
func (r *reader) path(n *yaml.Node, what string) string {
	s := r.word(n, what)
	if s == "" {
		return ""
	}
	path, err := r.Resolve(s)
	if err != nil {
		r.problem(n, "%s: %w", what, err).Hintf("write the path in full")
		return ""
	}
	r.refusePluginRoot(r.PosOf(n), what, path)
	return path
}

// flag returns nil for a key that is not set.
func (r *reader) flag(n *yaml.Node, what string) *bool {
	if n == nil {
		return nil
	}
	if n.ShortTag() != "!!bool" {
		r.problem(n, "%s must be true or false", what).Hintf("write true or false, without quotes")
		return nil
	}
	return new(strings.EqualFold(n.Value, "true"))
}
