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

func TestACredentialIsMaskedInEachOrdinarySpelling(t *testing.T) {
	for _, text := range []string{
		`git clone https://hunter2@git.test/x/y`,
		`pip install git+HTTPS://hunter2@git.test/x`,
		`GOPROXY=https://a.test,http://hunter2@b.test go get x`,
		`curl -d '{"password" : "hunter2"}' x`,
		`curl -d '{"password":  "hunter2"}' x`,
		`curl -d "{\"password\" : \"hunter2\"}" x`,
		`curl -d '{"password":"a\"hunter2"}' x`,
		`curl -H 'Authorization: Bearer '"hunter2" x`,
		`curl -H "Authorization: Bearer "hunter2 x`,
		`curl -H "Authorization:"hunter2 x`,
		`export DB_PASSWORD='a'"hunter2"`,
		`export DB_PASSWORD=a'b hunter2'`,
		`export DB_PASSWORD="a"hunter2`,
		`export DB_PASSWORD=a\ hunter2`,
		`echo 'password = hunter2' >config`,
		"tool --password\thunter2",
		`openssl enc -k hunter2 -pass pass:hunter2`,
		`openssl rsa -passin pass:hunter2`,
		`keytool -list -storepass hunter2`,
		`grep x y; mysqladmin password hunter2`,
	} {
		if got := credential.Mask(text); strings.Contains(got, "hunter2") {
			t.Errorf("%s is masked as %s", text, got)
		}
	}
}

func TestHarmlessTextIsKept(t *testing.T) {
	const hash = "0a1b2c3d4e5f60718293a4b5c6d7e8f901234567"
	for _, text := range []string{
		"git checkout " + hash,
		"cd x && git diff " + hash + ".." + hash,
		"grep -rn password src/",
		"rg DB_PASSWORD config",
		"git clone ssh://git@git.test/x",
		"npm view https://a.test/@scope/name",
	} {
		if got := credential.Mask(text); got != text {
			t.Errorf("%s is masked as %s", text, got)
		}
	}
	for _, text := range []string{"deploy " + hash, "git config a.b " + hash, "git fetch https://" + hash + "@a.test"} {
		if got := credential.Mask(text); strings.Contains(got, hash) {
			t.Errorf("%s is masked as %s", text, got)
		}
	}
}
