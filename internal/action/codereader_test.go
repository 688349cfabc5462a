package action_test

import (
	"strings"
	"testing"

	"fleet/internal/action"
	"fleet/internal/policy"
)

// commandFrom reads a command whose words are split at spaces. In it $a is the parameter a, and a last word <a makes
// that the input.
func commandFrom(line, pattern string) policy.CommandAction {
	line, hasInput := strings.CutSuffix(line, " <a")
	command := commandOf(strings.Fields(strings.ReplaceAll(line, "$a", paramA))...)
	command.Params[0].Pattern = pattern
	if hasInput {
		command.Stdin = paramA
	}
	return command
}

func TestNoPatternLetsAValueBeTheCodeOfANestedCommand(t *testing.T) {
	for _, line := range []string{
		"ssh host $a",
		"/usr/bin/ssh -p 22 -qi key host -T -- $a",
		"timeout 5 ssh host sudo $a",
		"ssh host sh -c $a",
		"ssh host cd /srv && $a",
		"ssh host true;$a",
		"ssh host eval $a",
		"ssh host cat | sh <a",
		"ssh jump ssh host $a",
		"sshpass -e ssh host $a",
		"ssh host <a",
		"ssh -p 22 host bash <a",
		"docker exec box sh -c $a",
		"docker exec -i box sh <a",
		"uv run python -c $a",
		"sed s/x/$a/",
		"sed -e p -e $a",
	} {
		err := action.ValidateTemplates(commandFrom(line, `\w+`))
		if err == nil || !strings.Contains(err.Error(), "as code") {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestAProgramThatMayReadAValueAsCodeGetsOnlyAPlainWord(t *testing.T) {
	for _, line := range []string{
		"ssh host deploy $a",
		"ssh host notify --title=$a",
		"ssh host cd /srv && deploy $a 2>&1",
		"ssh $a uptime",
		"gcloud compute ssh box -- deploy $a",
		"env A=1 psql -c $a",
		"sqlite3 /srv/db <a",
		"xargs echo <a",
		"make -C /srv NAME=$a",
		"kubectl exec pod -- deploy $a",
		"git -c $a status",
		"jq $a /srv/data.json",
		"gh pr list --jq $a",
		"tool --command=$a",
	} {
		if err := action.ValidateTemplates(commandFrom(line, "")); err == nil {
			t.Errorf("%s takes free text", line)
		}
		loose := commandFrom(line, `(?s).*`)
		if _, err := action.PrepareCommand(loose, map[string]string{"a": "agent/fix-1.2"}, nil); err != nil {
			t.Errorf("%s refuses a plain word: %v", line, err)
		}
		for _, value := range []string{"", "a b", "a;b", "$(b)", "`b`", "a\n", "a'", "a|b", "a>b", "a*", "~", "a=b"} {
			if _, err := action.PrepareCommand(loose, map[string]string{"a": value}, nil); !isRefusal(err) {
				t.Errorf("%s with %q gives %v", line, value, err)
			}
		}
	}
}

func TestAVariableIsAPlainWordWhereItMayBeReadAsCode(t *testing.T) {
	command := commandOf("ssh", "host", "deploy", "{{.Vars.v}}")
	for value, isPlain := range map[string]bool{"v1.2": true, "v1; id": false} {
		if err := action.CheckVars(command, map[string]string{"v": value}); (err == nil) != isPlain {
			t.Errorf("%q gives %v", value, err)
		}
	}
}

func TestFreeTextGoesWhereItIsNotCode(t *testing.T) {
	for _, line := range []string{
		"ssh -p 22 host /opt/note <a",
		"docker exec -i box /opt/note <a",
		"jq -n --arg text $a .",
		"gh issue create --label ssh --label sh --title=$a",
		"gh workflow run node -f text=$a",
		"gh issue create --repo acme/ssh --title $a --label sed <a",
		"gh issue create --label awk --title $a",
		"sed -n 1p <a",
	} {
		params := map[string]string{"a": "it's $1; ok"}
		if _, err := action.PrepareCommand(commandFrom(line, ""), params, nil); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}
