package claude

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/yamlalias"
)

// SkillFile is the file that makes a folder a skill.
const SkillFile = "SKILL.md"

// harmlessKeys are the keys of frontmatter that let a role do nothing beyond its rules.
// An agent's tools only choose among the role's.
var harmlessKeys = []string{
	"name", "description", "when_to_use", "argument-hint", "arguments", "paths",
	"version", "license", "author", "tags", "compatibility", "metadata", "color",
	"model", "effort", "maxTurns", "tools", "disallowedTools", "disallowed-tools",
	"disable-model-invocation", "user-invocable",
}

// grantOfKey says what the best-known of the other keys do.
var grantOfKey = map[string]string{
	"allowed-tools":  "grants tools",
	"permissionMode": "sets a mode",
	"hooks":          "has hooks",
	"mcpServers":     "starts servers",
}

var (
	// inertFile matches the names of those files of a skill that are only read.
	inertFile = lazyregexp.New(`(?i)\.(md|markdown|txt|rst|csv|tsv|png|jpe?g|gif|webp|pdf)$|^(LICENSE|NOTICE)$`)
	// buildInput matches the text files that tell a program what to install or run.
	buildInput = lazyregexp.New(`(?i)^(CMakeLists|.*requirements.*|constraints)\.txt$`)
	// inlineShell also matches a marker with placeholders in it, since those may be replaced by nothing.
	inlineShell = lazyregexp.New("!(\\$[\\w{}\\[\\]]+)*`|```(\\$[\\w{}\\[\\]]+|[ \t])*!")
	// outsideImport matches an import of a file that is not in or below the importing file's folder.
	outsideImport = lazyregexp.New(`(?m)(^|[^\w])@(/|~/|\S*\.\./)`)
	// keyLine matches a line that looks like a key, even where YAML reads it as part of a text.
	keyLine = lazyregexp.New(`(?m)^([\w-]+):`)
	// looseText matches the values that people write without the quotes that YAML needs. Claude Code reads them.
	looseText = lazyregexp.New(`(?m)^(?:(description|when_to_use): +([^\s"'\[{|>].*)|(argument-hint): +(.*))$`)
)

// Grants says what a file lets a role do beyond its rules, such as "grants tools". It returns ""
// only for a file that is known to be plain text. It looks at Kind, Path, Data and Executable.
func Grants(file policy.File) string {
	name := path.Base(file.Path)
	switch {
	case file.Kind == policy.Instructions:
		if outsideImport().Match(file.Data) {
			return "imports another file"
		}
		return ""
	case file.Kind != policy.Skill:
		return definitionGrants(file.Data)
	case strings.EqualFold(name, SkillFile) && !file.Executable:
		return definitionGrants(file.Data)
	case file.Executable || bytes.HasPrefix(withoutBOM(file.Data), []byte("#!")):
		return "is a script"
	case !inertFile().MatchString(name) || buildInput().MatchString(name):
		return "could be a script"
	}
	return ""
}

func definitionGrants(data []byte) string {
	definition, err := ParseDefinition(data)
	if err != nil {
		return "has frontmatter that cannot be read"
	}
	var grants []string
	for _, key := range definition.keys {
		switch {
		case grantOfKey[key] != "":
			grants = append(grants, grantOfKey[key])
		case !slices.Contains(harmlessKeys, key):
			grants = append(grants, fmt.Sprintf("sets %q", key))
		}
	}
	if inlineShell().Match(data) {
		grants = append(grants, "has inline shell")
	}
	if outsideImport().Match(data) {
		grants = append(grants, "imports another file")
	}
	return strings.Join(grants, ", ")
}

// Definition is the frontmatter of a skill, an agent or a command.
type Definition struct {
	Name        string
	Description string
	// Loadable is the file in a form that every build reads. That is the file itself, unless a blank
	// line before the frontmatter, or the ends of its lines, would make a build pass over the frontmatter.
	Loadable []byte
	keys     []string
}

// ErrNotText means that a file is not in the one encoding that Claude Code reads.
var ErrNotText = errors.New("it is not UTF-8 text")

// IsText reports whether data is UTF-8 with no NUL character, which UTF-16 would have.
func IsText(data []byte) bool { return utf8.Valid(data) && !bytes.ContainsRune(data, 0) }

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// ParseDefinition reads frontmatter strictly, and fails where its meaning is in doubt.
// It is no error for a file to have none.
func ParseDefinition(data []byte) (Definition, error) {
	if !IsText(data) {
		return Definition{}, ErrNotText
	}
	text := lineEnds.Replace(string(withoutBOM(data)))
	match := fenced().FindStringSubmatch(text)
	if match == nil {
		isBlank := func(char rune) bool { return unicode.IsSpace(char) || char == '\uFEFF' }
		if strings.HasPrefix(strings.TrimLeftFunc(text, isBlank), "---") {
			return Definition{}, errors.New("its frontmatter does not stand between two lines of ---")
		}
		return Definition{Loadable: data}, nil
	}
	// Builds want the frontmatter on the first line, and take no agent whose lines end in a bare CR.
	asSaved := bytes.HasPrefix(withoutBOM(data), []byte("---")) && bytes.ContainsRune(data, '\n')
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(match[1]), &document); err != nil {
		if yaml.Unmarshal([]byte(looseText().ReplaceAllStringFunc(match[1], quoteValue)), &document) != nil {
			return Definition{}, diag.Errorf("its frontmatter is not YAML: %w", err).
				Hintf("mend the lines between the two ---; retype pasted ones, which may have a no-break space")
		}
		// 2.1.282 supplies missing quotes only where lines end in LF.
		asSaved = asSaved && !bytes.ContainsRune(data, '\r')
	}
	definition, err := definitionOf(&document)
	definition.Loadable = data
	if !asSaved {
		definition.Loadable = []byte(strings.TrimLeftFunc(text, unicode.IsSpace))
	}
	for _, line := range keyLine().FindAllStringSubmatch(match[1], -1) {
		definition.keys = append(definition.keys, line[1])
	}
	slices.Sort(definition.keys)
	definition.keys = slices.Compact(definition.keys)
	return definition, err
}

func quoteValue(line string) string {
	key, value, _ := strings.Cut(line, ":")
	return key + ": '" + strings.ReplaceAll(strings.TrimSpace(value), "'", "''") + "'"
}

func definitionOf(document *yaml.Node) (Definition, error) {
	var definition Definition
	if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
		return definition, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return definition, errors.New("its frontmatter is not made of key: value lines")
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(root.Content, 2) {
		key := yamlalias.Follow(pair[0]).Value
		if seen[key] {
			return definition, fmt.Errorf("its frontmatter has the key %q twice", key)
		}
		seen[key] = true
		definition.keys = append(definition.keys, key)
		switch key {
		case "name":
			definition.Name = valueOf(pair[1])
		case "description":
			definition.Description = valueOf(pair[1])
		}
	}
	return definition, nil
}
