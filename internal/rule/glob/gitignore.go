package glob

import (
	"slices"
	"strings"
	"unicode"
)

// Gitignore reads a gitignore pattern, without its "!" or final slash, that stands in
// the folder dir. The result matches the absolute paths that the pattern names
// itself, and not those below them.
func Gitignore(dir, pattern string) Pattern {
	p := Literal(strings.TrimSuffix(dir, "/") + "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	names := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	names = slices.CompactFunc(names, func(a, b string) bool { return a == "**" && b == "**" })
	for i, name := range names {
		switch last := i == len(names)-1; {
		case name == "**" && last:
			p.add(anyText)
		case name == "**":
			p.items = append(p.items, maySkipTwo, anyText, '/')
		case last:
			p.addName([]rune(name))
		default:
			p.addName([]rune(name))
			p.add('/')
		}
	}
	return p
}

func (p *Pattern) addName(name []rune) {
	closable := true // Once a bracket has found no partner, no later one can.
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case c == '\\' && i+1 < len(name):
			i++
			p.add(name[i])
		case c == '*':
			p.add(anyName)
		case c == '?':
			p.add(nameChar)
		case c == '[':
			// A bracket that is never closed is an empty class, which matches nothing.
			length := 0
			if closable {
				length = max(slices.Index(name[i+1:], ']'), 0)
			}
			closable = length > 0
			p.add(firstClass - rune(len(p.classes)))
			p.classes = append(p.classes, readClass(name[i+1:i+1+length]))
			i += length + 1
		default:
			p.add(c)
		}
	}
}

// class is a bracket expression.
type class struct {
	// ranges holds the first and the last character of each range.
	ranges  string
	negated bool
}

func readClass(body []rune) class {
	var c class
	if len(body) > 1 && (body[0] == '!' || body[0] == '^') {
		c.negated = true
		body = body[1:]
	}
	var ranges []rune
	for i := 0; i < len(body); i++ {
		first := body[i]
		if i+2 < len(body) && body[i+1] == '-' {
			i += 2
		}
		ranges = append(ranges, first, body[i])
	}
	c.ranges = string(ranges)
	return c
}

func (c class) holds(char rune, ignoreCase bool) bool {
	listed := c.lists(char)
	if ignoreCase && !listed {
		listed = c.lists(unicode.ToLower(char)) || c.lists(unicode.ToUpper(char))
	}
	return char != '/' && listed != c.negated
}

func (c class) lists(char rune) bool {
	for bounds := range slices.Chunk([]rune(c.ranges), 2) {
		if bounds[0] <= char && char <= bounds[1] {
			return true
		}
	}
	return false
}

// edges returns a character from each side of every boundary of the class.
func (c class) edges() []rune {
	var edges []rune
	for bounds := range slices.Chunk([]rune(c.ranges), 2) {
		edges = append(edges, bounds[0], bounds[1], bounds[0]-1, bounds[1]+1)
	}
	return edges
}

func (c class) sample() rune {
	for _, char := range append([]rune{'x'}, c.edges()...) {
		if c.holds(char, true) {
			return char
		}
	}
	return 'x'
}
