package credential_test

import (
	"strings"
	"testing"

	"fleet/internal/credential"
)

func TestNamesOfCredentialsAreToldFromOtherNames(t *testing.T) {
	for name := range strings.FieldsSeq(`GH_TOKEN AZURE_PASSWORD PGPASSWORD MYSQL_PWD AWS_ACCESS_KEY_ID STRIPE_KEY
		AWS_SECRET_ACCESS_KEY npm_config__authToken GOOGLE_APPLICATION_CREDENTIALS SENTRY_DSN API_KEY_2 DB_PASS`) {
		if !credential.IsName(name) {
			t.Errorf("%s is not taken for a credential", name)
		}
	}
	for name := range strings.FieldsSeq(`PATH PWD OLDPWD GIT_AUTHOR_NAME MAX_THINKING_TOKENS TOKENIZERS_PARALLELISM
		GIT_CONFIG_KEY_0 KEYBOARD MONKEY _`) {
		if credential.IsName(name) {
			t.Errorf("%s is taken for a credential", name)
		}
	}
}

func TestCredentialsAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		"curl -H 'Authorization: Bearer dummy' a.test": "curl -H 'Authorization: ***' a.test",
		"GH_TOKEN=dummy gh pr list":                    "GH_TOKEN=*** gh pr list",
		"postgres://me:dummy@db/app":                   "postgres://***@db/app",
		"mysql -u me -pdummy":                          "mysql -u me -p***",
		"tool --password 'cut short":                   "tool --password ***",
		"ghp_dummydummydummy":                          "***",
		"go test -run TestAVeryLongNameOfATest2":       "go test -run TestAVeryLongNameOfATest2",
	} {
		if got := credential.Mask(text); got != want {
			t.Errorf("%s is masked as %s, want %s", text, got, want)
		}
		if got := credential.In(text); got != (text != want) {
			t.Errorf("In(%q) = %t", text, got)
		}
	}
}

func TestCuttingTextShortShowsNoPartOfACredential(t *testing.T) {
	const limit = 40
	for padding := range 3 * limit {
		for _, start := range []string{"echo ", "TOKEN="} {
			text := start + strings.Repeat("x", padding) + " https://me:dummy@a.test/ and more"
			got, _ := credential.MaskPrefix(text, limit)
			if len(got) > limit || strings.Contains(got, "me:") {
				t.Errorf("%q is cut to %q", text, got)
			}
		}
	}
}
