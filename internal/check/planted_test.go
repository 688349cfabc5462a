package check_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
)

// planted is a fault, and a near miss that must give no finding at all.
type planted struct {
	code check.Code
	// says holds parts of "SEVERITY FILE:LINE: MESSAGE; HINT".
	says            []string
	fault, nearMiss setup
}

func allPlanted() []planted {
	return slices.Concat(
		deadRules, wideRules, otherSettings, sandboxFaults, agentsAndSkills, hookFaults, startUp, wholeFleet,
		serversAndSources, reachFaults, secretFaults, hiddenPrograms, actionFaults,
	)
}

// Under -short, this tries only the first fault of each code, and no near miss.
func TestEachFaultIsFoundAndItsNearMissIsNot(t *testing.T) {
	t.Parallel()
	tried := map[check.Code]bool{}
	for _, p := range allPlanted() {
		if testing.Short() && tried[p.code] {
			continue
		}
		tried[p.code] = true
		t.Run(string(p.code), func(t *testing.T) {
			t.Parallel()
			found, exit := p.fault.build(t).check()
			p.requireIn(t, found, exit)
			if testing.Short() {
				return
			}
			if found, exit := p.nearMiss.build(t).check(); len(found) > 0 || exit != 0 {
				t.Errorf("the near miss %+v exits %d with %+v", p.nearMiss, exit, found)
			}
		})
	}
}

func (p planted) requireIn(t *testing.T, found []finding, exit int) {
	t.Helper()
	if len(found) != 1 || found[0].Code != p.code || found[0].Hint == "" {
		t.Fatalf("%+v gives %+v", p.fault, found)
	}
	f := found[0]
	text := fmt.Sprintf("%s %s:%d: %s; %s", f.Severity, f.File, f.Line, f.Message, f.Hint)
	for _, part := range p.says {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
	want := 0
	if f.Code == check.Unreadable {
		want = 2
	} else if f.Severity == check.Error {
		want = 1
	}
	if exit != want {
		t.Errorf("%q exits %d, want %d", text, exit, want)
	}
}

func TestEveryCodeIsPlanted(t *testing.T) {
	t.Parallel()
	for _, code := range check.Codes() {
		if !slices.ContainsFunc(allPlanted(), func(p planted) bool { return p.code == code }) {
			t.Errorf("no test plants %s", code)
		}
	}
}

func TestDocsHaveASectionForEveryCodeAndNoOther(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/reference/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []check.Code
	// A section gives the code, its severity, its meaning and its fix.
	layout := regexp.MustCompile(`(?s)^([a-z-]+)\n\n\*\*([^*]+)\.\*\* \S.*\n\*\*Fix:\*\* \S`)
	for _, section := range strings.Split(string(page), "\n### ")[1:] {
		m := layout.FindStringSubmatch(section)
		if m == nil {
			t.Errorf("this section lacks a severity, a meaning or a fix:\n%s", section)
			continue
		}
		code := check.Code(m[1])
		documented = append(documented, code)
		if !strings.EqualFold(m[2], check.SeverityInDocs(code)) {
			t.Errorf("%s is documented as %s, and is %s", code, m[2], check.SeverityInDocs(code))
		}
	}
	slices.Sort(documented)
	if !slices.Equal(documented, check.Codes()) {
		t.Errorf("documented:\n%v\nwant:\n%v", documented, check.Codes())
	}
}
