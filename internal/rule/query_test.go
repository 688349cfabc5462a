package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestAQueryAgreesWithTheWholeSet(t *testing.T) {
	t.Parallel()
	at := rule.Place{Project: "/srv/role", Home: "/home/agent"}
	allows := [][]rule.Rule{
		nil,
		rule.ParseAll("Bash(go test *)"),
		rule.ParseAll("Bash(go test *)", "Bash(make *)", "Edit(/out/**)"),
		rule.ParseAll("Bash(git *)", "Bash(rm *)"),
		rule.ParseAll("Bash(timeout *)"),
		rule.ParseAll("Bash(CI=1 make *)"),
		rule.ParseAll("Bash(* --version)"),
		rule.ParseAll("Bash"),
		rule.ParseAll("Edit(/**)"),
		rule.ParseAll("Read(//etc/**)", "Bash(cat *)"),
		rule.ParseAll("Bash(sudo *)", "Bash(tee *)"),
	}
	denies := [][]rule.Rule{
		nil,
		rule.ParseAll("Bash(go test *)"),
		rule.ParseAll("Bash(rm *)", "Bash(git push *)"),
		rule.ParseAll("Read(*.key)", "Edit(/out/**)"),
		rule.ParseAll("Edit(//srv/role/out/**)"),
		rule.ParseAll("Bash(timeout *)"),
	}
	questions := rule.ParseAll(
		"Bash(go test *)", "Bash(git push *)", "Bash(git *)", "Bash(make *)", "Bash(rm -rf out)", "Bash(* --version)",
		"Bash", "Read(*.key)", "Bash(CI=1 go test *)", "Bash(timeout 5 go test *)", "Bash(timeout *)",
		"Bash(sudo rm *)", "Bash(xargs rm *)", "Bash(go test ./... && make)", "Bash(go test * | tee log)",
		"Bash(git log && rm x)", "Bash(echo x > out/a)", "Bash(echo * > out/a)", "Bash(rm out/*)",
		"Bash(cat /srv/role/a)", "Bash(cat /etc/passwd)", "Bash(rm /srv/role/a)", "Bash(cat ../role/a)",
	)
	for _, asked := range questions {
		query := rule.NewQuery(asked)
		for _, allow := range allows {
			for _, deny := range denies {
				want, _, _ := rule.NewSet(allow, deny, nil, at).Can(asked)
				got := query.Ask(allow, deny, nil, func() rule.Place { return at })
				if got.Answer != want {
					t.Errorf("%s with the allows %q and the denies %q: got %s, want %s",
						asked, allow, deny, got.Answer, want)
				}
			}
		}
	}
}
