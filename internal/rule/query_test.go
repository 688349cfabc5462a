package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestAQueryAgreesWithTheWholeSet(t *testing.T) {
	t.Parallel()
	at := rule.Place{Project: "/srv/role", Home: "/home/agent"}
	allows := []string{
		"", "Bash(go test *)", "Bash(go test *)¦Bash(make *)¦Edit(/out/**)", "Bash(git *)¦Bash(rm *)", "Bash(timeout *)",
		"Bash(CI=1 make *)", "Bash(* --version)", "Bash", "Edit(/**)", "Read(//etc/**)¦Bash(cat *)", "Bash(sudo *)¦Bash(tee *)",
	}
	denies := []string{"", "Bash(go test *)", "Bash(rm *)¦Bash(git push *)", "Read(*.key)¦Edit(/out/**)", "Edit(//srv/role/out/**)", "Bash(timeout *)"}
	for _, asked := range rules("Bash(go test *)¦Bash(git push *)¦Bash(git *)¦Bash(make *)¦Bash(rm -rf out)¦Bash(* --version)¦Bash¦Read(*.key)¦" +
		"Bash(CI=1 go test *)¦Bash(timeout 5 go test *)¦Bash(timeout *)¦Bash(sudo rm *)¦Bash(xargs rm *)¦Bash(go test ./... && make)¦" +
		"Bash(go test * | tee log)¦Bash(git log && rm x)¦Bash(echo x > out/a)¦Bash(echo * > out/a)¦Bash(rm out/*)¦" +
		"Bash(cat /srv/role/a)¦Bash(cat /etc/passwd)¦Bash(rm /srv/role/a)¦Bash(cat ../role/a)") {
		query := rule.NewQuery(asked)
		for _, allow := range allows {
			for _, deny := range denies {
				want, _, _ := rule.NewSet(rules(allow), rules(deny), nil, at).Can(asked)
				if got := query.Ask(rules(allow), rules(deny), nil, func() rule.Place { return at }); got.Answer != want {
					t.Errorf("%s with the allows %q and the denies %q: got %s, want %s", asked, allow, deny, got.Answer, want)
				}
			}
		}
	}
}
