package lint_test

import (
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

func TestAWildcardIsRiskyOnlyIfItTakesInARiskyOption(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(nil, nil, nil, rule.Place{})
	for spec, want := range map[string]bool{
		"git fetch *": true, "git fetch:*": true, "git fetch*": true, "git fetch origin *": true,
		"git -C sub fetch *": true, "/usr/bin/git fetch *": true, "timeout 5 git fetch *": true,
		"mvn test -*": true, "./mvnw test -Dtest=*": true, "docker build *": true, "docker buildx *": true,
		"docker build -t * .": true, "uv run pytest *": true,
		"sort *": true, "git config *": true, "scp *": true, "podman build *": true, "docker buildx b *": true,
		"split *": true, "fd *": true, "sftp *": true, "buildah bud *": true, "git config --global *": true,

		"git config --get *": false, "git config get *": false, "git config --list *": false,
		"git fetch origin": false, "git log *": false, "git log*": false, "git add fetch *": false,
		"docker ps *": false, "which rg *": false, "npm test -- *": false, "go mod tidy *": false,
	} {
		if got := lint.RiskyOptions(set, rule.Parse("Bash("+spec+")")); (len(got) > 0) != want {
			t.Errorf("Bash(%s) takes in %+v", spec, got)
		}
	}
}

func TestTheOfferedDeniesCloseAWildcard(t *testing.T) {
	t.Parallel()
	specs := []string{"git fetch *", "git push *", "docker build *", "go test *", "pnpm test *", "rg *", "sort *"}
	for _, spec := range specs {
		allow := rule.Parse("Bash(" + spec + ")")
		var denies []rule.Rule
		for _, option := range lint.RiskyOptions(rule.NewSet(nil, nil, nil, rule.Place{}), allow) {
			denies = append(denies, option.Deny)
		}
		left := lint.RiskyOptions(rule.NewSet(nil, denies, nil, rule.Place{}), allow)
		if len(denies) == 0 || len(left) > 0 {
			t.Errorf("under %q, %s takes in %+v", denies, allow, left)
		}
	}
}
