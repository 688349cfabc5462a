package claude

import (
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// Import is an @PATH in a CLAUDE.md.
type Import struct {
	Pos  diag.Pos
	Path string
}

var (
	importWord = lazyregexp.New(`(?:^|\s)@([\w~./-](?:\\ |\S)*)`)
	codeSpan   = lazyregexp.New("`[^`]*`")
)

// ExternalImports returns the files outside dir that a start there imports through a
// CLAUDE.md. An interactive start waits at a dialog about them.
func (r *Reader) ExternalImports(dir string, user User) (external []Import) {
	dir = r.RealPath(dir)
	for _, above := range Ancestors(dir, "/") {
		for _, found := range r.imports.Get(above, importsIn) {
			importer := rule.Place{Project: filepath.Dir(found.Pos.File), Home: user.Home}
			path := importer.Abs(rule.Call{Tool: "Read", Input: found.Path})
			if info, err := os.Stat(path); err == nil && !info.IsDir() && !strings.HasPrefix(path, dir+"/") {
				external = append(external, found)
			}
		}
	}
	return external
}

func importsIn(dir string) []Import {
	imports := importsOfFile(filepath.Join(dir, "CLAUDE.md"))
	return append(imports, importsOfFile(filepath.Join(dir, "CLAUDE.local.md"))...)
}

func importsOfFile(path string) []Import {
	data, _ := ReadSmallFile(path) // What cannot be read imports nothing.
	return importsOfText(path, string(data))
}

func importsOfText(path, text string) []Import {
	var imports []Import
	fenced := false
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		if fenced {
			continue
		}
		for _, match := range importWord().FindAllStringSubmatch(codeSpan().ReplaceAllString(line, ""), -1) {
			name := strings.ReplaceAll(match[1], `\ `, " ")
			imports = append(imports, Import{Pos: diag.Pos{File: path, Line: i + 1}, Path: name})
		}
	}
	return imports
}
