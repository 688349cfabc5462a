package importer

import (
	"path/filepath"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/rule"
)

// lines returns the role as an item of a YAML list, not yet indented.
func (r *Role) lines(src manifest.Source) []string {
	var body []string
	switch rel, below := src.Below(r.Dir); {
	case !below && !r.relative:
		body = append(body, "dir: "+manifest.Scalar(r.Dir))
	case strings.HasPrefix(rel, "~"):
		body = append(body, "dir: "+manifest.Scalar("./"+rel))
	case rel != filepath.Join("roles", r.Name):
		body = append(body, "dir: "+manifest.Scalar(rel))
	}
	if len(r.Use) > 0 {
		body = append(body, "use: ["+strings.Join(r.Use, ", ")+"]")
	}
	for _, skipped := range r.Skipped {
		body = append(body, "# "+diag.Safe(skipped))
	}
	body = append(body, ruleLines(r.Allow, r.Deny)...)
	body = appendList(body, "directories", r.Directories)
	body = append(body, confineLines(r.Confine)...)
	body = append(body, serverLines(r.Servers)...)
	return append([]string{"- name: " + manifest.Scalar(r.Name)}, indent("  ", body)...)
}

// lines returns the profile as an entry of a YAML map, not yet indented.
func (p Profile) lines() []string {
	return append([]string{p.Name + ":"}, indent("  ", ruleLines(p.Allow, p.Deny))...)
}

func ruleLines(allow, deny []rule.Rule) []string {
	lines := appendList(nil, "allow", rule.Texts(allow))
	return appendList(lines, "deny", rule.Texts(deny))
}

func appendList(lines []string, key string, items []string) []string {
	if len(items) > 0 {
		lines = append(lines, key+":")
	}
	for _, item := range items {
		lines = append(lines, "  - "+manifest.Scalar(item))
	}
	return lines
}

func indent(by string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = by + line
	}
	return out
}
