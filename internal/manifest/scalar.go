package manifest

import (
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Scalar writes text as one YAML scalar on one line, for a block list or map.
func Scalar(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		if out, err := yaml.Dump(text, yaml.WithLineWidth(-1)); err == nil {
			return strings.TrimSuffix(string(out), "\n")
		}
	}
	// The library would write line breaks as they are. YAML has all of Go's escapes.
	return strconv.Quote(text)
}
