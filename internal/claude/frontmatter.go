package claude

import (
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fleet/internal/diag"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/yamlalias"
)

// frontMatter holds the keys of an agent, skill or command that bear on permissions.
type frontMatter struct {
	Name         yaml.Node `yaml:"name"`
	Mode         yaml.Node `yaml:"permissionMode"`
	Isolation    yaml.Node `yaml:"isolation"`
	AllowedTools yaml.Node `yaml:"allowed-tools"`
	PromptOnly   yaml.Node `yaml:"disable-model-invocation"`
	Hooks        yaml.Node `yaml:"hooks"`
	Context      yaml.Node `yaml:"context"`
	Agent        yaml.Node `yaml:"agent"`
}

var (
	// fenced takes in the opening line, so that YAML counts lines as the file does.
	// Claude Code ends it at the first ---, even in the middle of a line.
	fenced = lazyregexp.New(`(?s)\A(\s*---[ \t]*\n.*?)---`)
	// entry is one of frontMatter's keys, with the lines that belong to it.
	entry = lazyregexp.New(`(?m)^["']?` +
		`(name|permissionMode|isolation|allowed-tools|disable-model-invocation|hooks|context|agent)` +
		`["']?[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// parseFrontMatter returns zero nodes for keys that are absent.
func parseFrontMatter(data []byte) (frontMatter, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	m := fenced().FindStringSubmatch(lineEnds.Replace(text))
	if m == nil {
		return frontMatter{}, err
	}
	var f frontMatter
	if yaml.Unmarshal([]byte(m[1]), &f) != nil {
		f = salvage(m[1])
	}
	return f, err
}

// salvage reads each key by itself. Claude Code loads front matter that is not
// YAML, such as a description with ": " in it, and of two keys it takes the last.
func salvage(text string) frontMatter {
	last := map[string][]int{}
	for _, at := range entry().FindAllStringSubmatchIndex(text, -1) {
		last[text[at[2]:at[3]]] = at
	}
	node := func(key string) yaml.Node {
		at := last[key]
		if at == nil {
			return yaml.Node{}
		}
		linesAbove := strings.Count(text[:at[0]], "\n")
		value := text[at[4]:at[5]]
		// The blank lines keep the key on the line that it has in the file.
		document := strings.Repeat("\n", linesAbove) + "key:" + strings.ReplaceAll(value, "\t", "  ")
		var one struct{ Key yaml.Node }
		if yaml.Unmarshal([]byte(document), &one) != nil {
			return yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(value), Line: linesAbove + 1}
		}
		return one.Key
	}
	return frontMatter{
		Name:         node("name"),
		Mode:         node("permissionMode"),
		Isolation:    node("isolation"),
		AllowedTools: node("allowed-tools"),
		PromptOnly:   node("disable-model-invocation"),
		Hooks:        node("hooks"),
		Context:      node("context"),
		Agent:        node("agent"),
	}
}

// valueOf returns the text of a scalar, through an alias too.
func valueOf(n *yaml.Node) string { return strings.TrimSpace(yamlalias.Follow(n).Value) }

// tools returns the rules of allowed-tools: a list, or one text with commas or
// spaces between them. Joining a list mends a rule that YAML split at its comma.
func (f *frontMatter) tools() []rule.Rule {
	texts := []string{valueOf(&f.AllowedTools)}
	for _, item := range yamlalias.Follow(&f.AllowedTools).Content {
		texts = append(texts, valueOf(item))
	}
	if f.AllowedTools.Tag == "!!null" {
		return nil
	}
	return rule.ParseList(strings.Join(texts, ", "))
}

// hookLine returns the line of the hooks for event, or 0 if there are none.
func (f *frontMatter) hookLine(event string) int {
	var events map[string]yaml.Node
	if f.Hooks.Decode(&events) != nil && (strings.Contains(f.Hooks.Value, event) || len(f.Hooks.Content) > 0) {
		return f.Hooks.Line // What does not decode could hold anything.
	}
	return events[event].Line
}

func (f *frontMatter) decidingHooks(path string) []DecidingHook {
	var hooks []DecidingHook
	for _, event := range DecidingEvents {
		if line := f.hookLine(event); line > 0 {
			hooks = append(hooks, DecidingHook{event, diag.Pos{File: path, Line: line}})
		}
	}
	return hooks
}
