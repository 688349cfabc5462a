package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/state"
	"fleet/internal/test/proptest"
)

// parseComment reads a comment as GitHub Flavored Markdown. It returns the text of each code span, and an outline
// of all the rest: each node's kind, and the prose.
func parseComment(comment string) (spans []string, outline string) {
	source := []byte(comment)
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	var rest strings.Builder
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		prose, isText := node.(*ast.Text)
		switch {
		case !entering:
		case isText && node.Parent().Kind() == ast.KindCodeSpan:
			spans[len(spans)-1] += string(prose.Value(source))
		case isText:
			rest.Write(prose.Value(source))
		case node.Kind() == ast.KindCodeSpan:
			spans = append(spans, "")
			rest.WriteString("<code>")
		default:
			fmt.Fprintf(&rest, "<%s>", node.Kind())
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(parser.Parse(text.NewReader(source)), visit) // The visitor returns no error.
	return spans, rest.String()
}

func roleWith(name string, changes ...change.Change) *plan.Role {
	return &plan.Role{Target: state.Target{Role: name}, Action: plan.Update, Changes: changes}
}

// commentWith returns a comment that has a user's text in every place that can hold one.
func commentWith(userText string) string {
	gain := change.Change{
		Op: change.Add, Kind: change.Allow, Effect: change.Widens, Value: userText, Why: userText, Grants: userText,
		Example: rule.Call{Tool: "Bash", Input: userText},
	}
	loss := change.Change{Op: change.Remove, Kind: change.Skill, Effect: change.Narrows, Value: userText}
	p := &plan.Plan{
		Roles:    []*plan.Role{roleWith(userText, gain, loss)},
		Warnings: diag.List{diag.Errorf("%s", userText)},
	}
	comment := planComment{
		plan: p, groups: groupLines(p), summary: "1 to change.",
		notices: []string{userText}, errors: []error{errors.New(userText)},
	}
	return comment.markdown()
}

var markupPieces = []string{
	"`", "``", "```", strings.Repeat("`", 90), "|", "\n|-|\n", "<b>", "</code>", "<!--", "<img src=x>", "&amp;",
	"[a](https://example.com)", "![a](b)", "https://example.com", "www.example.com", "a@example.com", "@octocat", "#1",
	"\n", "\n\n", "\r", "\n# ", "\n- ", "\n    ", "\t", " ", "\\", "*", "**", "_", "~~", "$", "[^1]", ":smile:",
	"\x00", "\x1b[2J", "\u202e", "\u2066", "\u200b", "\u2028", "\u00a0", "\xff", "é",
}

func TestAUsersTextStaysTextInAComment(t *testing.T) {
	plainSpans, plainOutline := parseComment(commentWith("PLAIN"))
	piece := rapid.OneOf(rapid.SampledFrom(markupPieces), rapid.SampledFrom(markupPieces), rapid.StringN(1, 3, -1))
	proptest.Check(t, func(t *rapid.T) {
		userText := strings.Join(rapid.SliceOfN(piece, 1, 12).Draw(t, "pieces"), "")
		comment := commentWith(userText)
		spans, outline := parseComment(comment)
		if outline != plainOutline {
			t.Fatalf("the text changed the comment outside its code spans:\n%s", comment)
		}
		for i, plain := range plainSpans {
			if want := strings.ReplaceAll(plain, "PLAIN", diag.Safe(userText)); spans[i] != want {
				t.Fatalf("a code span holds %q, want %q", spans[i], want)
			}
		}
		if strings.ContainsFunc(comment, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("a character that cannot be seen is left in %q", comment)
		}
	})
}

func TestALongValueIsCutAndKeepsADelimiterThatGitHubKnows(t *testing.T) {
	t.Parallel()
	var value strings.Builder
	for length := 1; length <= 100; length++ {
		value.WriteString("a" + strings.Repeat("`", length))
	}
	span := codeSpan(value.String())
	spans, outline := parseComment(span)
	if len(spans) != 1 || !strings.HasPrefix(value.String(), spans[0]) || !strings.Contains(outline, "more char") {
		t.Errorf("the span is %s", span)
	}
	if delimiter := backticks.FindString(span); len(delimiter) > 80 {
		t.Errorf("the delimiter has %d backticks", len(delimiter))
	}
}

func TestAHugePlanFitsACommentAndStillSaysWhatWidens(t *testing.T) {
	t.Parallel()
	manyChanges := func(count int, kind change.Kind, effect change.Effect) (changes []change.Change) {
		for i := range count {
			value := fmt.Sprintf("Bash(%s-%d)", kind, i)
			changes = append(changes, change.Change{Op: change.Add, Kind: kind, Value: value, Effect: effect})
		}
		return changes
	}
	for _, gains := range []int{1, 5000} {
		changes := slices.Concat(
			manyChanges(5000, change.Deny, change.Narrows),
			manyChanges(gains, change.Allow, change.Widens),
		)
		p := &plan.Plan{Roles: []*plan.Role{roleWith("a", changes...)}}
		comment := planComment{plan: p, groups: groupLines(p)}.markdown()
		if len(comment) > 65_536 || !strings.HasPrefix(comment, "## fleet: this WIDENS 1 role") {
			t.Errorf("a comment of %d bytes starts with %.100q", len(comment), comment)
		}
		want := "None of them widens."
		if shown := strings.Count(comment, "- **WIDENS:**"); shown < gains {
			want = fmt.Sprintf("**%d of them WIDEN.**", gains-shown)
		}
		if !strings.Contains(comment, "Bash(allow-0)") || !strings.Contains(comment, want) {
			t.Errorf("with %d gains, the comment lacks the first gain or %q", gains, want)
		}
	}
}
