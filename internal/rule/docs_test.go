package rule_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"fleet/internal/rule"
)

var (
	exampleRow = regexp.MustCompile("(?m)^\\| ((?:allow|deny|no rule).*?) \\| `(.*)` \\| (.*) \\|$")
	listedRule = regexp.MustCompile("(allow|deny) `([^`]*)`")
)

func TestTheManualsExamplesOfRulesAreTrue(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/reference/rules.md")
	rows := exampleRow.FindAllStringSubmatch(strings.ReplaceAll(string(page), `\|`, "|"), -1)
	if err != nil || len(rows) < 30 {
		t.Fatalf("%d examples, %v", len(rows), err)
	}
	verdicts := map[rule.Answer]string{rule.Yes: "runs", rule.No: "refused", rule.Unknown: "unknown"}
	for _, row := range rows {
		lists := map[string][]rule.Rule{}
		for _, m := range listedRule.FindAllStringSubmatch(row[1], -1) {
			lists[m[1]] = append(lists[m[1]], rule.Parse(m[2]))
		}
		got := rule.NewSet(lists["allow"], lists["deny"], nil, rule.Place{}).Judge(rule.Parse(row[2]).AsCall())
		if !strings.HasPrefix(row[3], verdicts[got.Allowed]) {
			t.Errorf("%s: the model says %s: %s", row[0], verdicts[got.Allowed], got.Because())
		}
	}
}
