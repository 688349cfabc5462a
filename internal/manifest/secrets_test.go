package manifest

import (
	"strings"
	"testing"
)

func TestACredentialThatIsWrittenOutIsRefusedAndNotRepeated(t *testing.T) {
	const value = "dummy1dummy2dummy3dummy4"
	for _, text := range []string{
		"secrets: {a: {command: [echo, ghp_VALUE]}}",
		"secrets: {a: {command: [curl, -H, 'Authorization: Bearer VALUE', 'https://example.com']}}",
		"actions: {a: {command: [post, --token, VALUE]}}",
		"actions: {a: {command: [env, API_KEY=VALUE, post]}}",
		"actions: {a: {command: [curl, 'https://ann:VALUE@example.com']}}",
		`actions: {a: {command: [post], stdin: '{"token": "VALUE"}'}}`,
		"actions: {a: {command: [post, '{{.Vars.token}}']}}\ndefaults: {vars: {token: VALUE}}",
	} {
		_, err := parseText(strings.ReplaceAll(text, "VALUE", value) + "\nroles: [{name: r, allow: [mcp__fleet]}]")
		if err == nil || !strings.Contains(err.Error(), "like a credential") || strings.Contains(err.Error(), value) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestACommandMayNameACredential(t *testing.T) {
	for _, command := range []string{
		"[pass, show, github/token]",
		"[vault, kv, get, -field=token, secret/github]",
		"[gcloud, secrets, versions, access, latest, --secret=github]",
		"[aws, secretsmanager, get-secret-value, --secret-id, 'arn:aws:secretsmanager:eu:123456789012:secret:a-b1C2']",
		`[sh, -c, 'curl -H "Authorization: Bearer $TOKEN" "https://ann:$PASSWORD@example.com"']`,
		"[gh, gist, view, 5b0e0062eb8e9654adad7bb1d81cc75f]",
		"[env, npm_config_registry=https://example.com, npm, view]",
		"[age, -d, --key, /nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-keys/age]",
	} {
		text := "secrets: {a: {command: COMMAND}}\nactions: {a: {command: COMMAND}}\nroles: [{name: r}]"
		if _, err := parseText(strings.ReplaceAll(text, "COMMAND", command)); err != nil {
			t.Errorf("%s gives %v", command, err)
		}
	}
}
