package cli_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	troubleHeading = regexp.MustCompile("(?m)^### `.*$")
	quotedMessage  = regexp.MustCompile("`([^`]+)`")
	placeholder    = regexp.MustCompile(`\b(ROLE|NAME|PATH|FLAG|SOURCE|VERSION|N)\b`)
)

func TestTroubleshootingQuotesMessagesThatFleetHas(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	headings := troubleHeading.FindAllString(string(text), -1)
	if len(headings) == 0 {
		t.Fatal("no heading quotes a message")
	}
	literals := productStrings(t)
	for _, quote := range quotedMessage.FindAllStringSubmatch(strings.Join(headings, "\n"), -1) {
		// A placeholder stands for a formatting verb, or for a value that is added to the end of the string.
		pattern := placeholder.ReplaceAllLiteralString(regexp.QuoteMeta(quote[1]), `(%\w|$)`)
		if !slices.ContainsFunc(literals, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("no message in the source reads %s", quote[0])
		}
	}
}

// productStrings returns the string literals of the code under internal, leaving out its tests.
func productStrings(t *testing.T) []string {
	t.Helper()
	var literals []string
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go") {
			literals = append(literals, stringLiterals(t, path)...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return literals
}

func stringLiterals(t *testing.T, path string) []string {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	var literals []string
	for {
		_, kind, quoted := tokens.Scan()
		if kind == token.EOF {
			return literals
		}
		if kind != token.STRING {
			continue
		}
		literal, err := strconv.Unquote(quoted)
		if err != nil {
			t.Fatalf("%s: %s: %v", path, quoted, err)
		}
		literals = append(literals, literal)
	}
}
