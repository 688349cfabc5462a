package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/secret"
)

const token = `dummy/to+ken "with" <odd>&characters?~~~0123456789-0123456789-0123456789-0123456789`

// sourcesOf returns a file, a variable and a command that each hold text.
func sourcesOf(t *testing.T, text string) ([]policy.Secret, secret.Origin) {
	home := t.TempDir()
	path := filepath.Join(home, "token")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	sources := []policy.Secret{
		{Name: "s", File: "~/token"},
		{Name: "s", Env: "TOKEN"},
		{Name: "s", Command: []string{"cat", path}},
	}
	return sources, secret.Origin{Home: home, Variables: map[string]string{"TOKEN": text}}
}

func TestAValueIsTheSameHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{"a\nb", "a\nb\n", "\ufeffa\r\nb\r\n", "\n\na\nb \t\n\r\n"} {
		sources, origin := sourcesOf(t, text)
		for _, source := range sources {
			values, err := secret.Read(t.Context(), []policy.Secret{source}, origin)
			if got, _ := values.Get("s"); err != nil || got != "a\nb" {
				t.Errorf("%q in %s gave %q, %v", text, source.Source(), got, err)
			}
		}
	}
}

func requireRefusal(t *testing.T, source policy.Secret, origin secret.Origin, want string) {
	t.Helper()
	_, err := secret.Read(t.Context(), []policy.Secret{source}, origin)
	if err == nil || !strings.Contains(err.Error(), want) || diag.HintOf(err) == "" {
		t.Fatalf("%s gave %v, want %q and a hint", source.Source(), err, want)
	}
	if strings.Contains(err.Error(), "dummy") {
		t.Errorf("the error holds the value: %v", err)
	}
}

func TestATextThatIsNoValueIsRefusedAndNotShown(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff\r\n":         "empty",
		"\xff\xfed\x00u\x00": "UTF-16",
		"d\x00u\x00":         "UTF-16",
		strings.Repeat("dummy", secret.MaxSize/4): "over the limit of 64 KiB",
	} {
		sources, origin := sourcesOf(t, text)
		requireRefusal(t, sources[1], origin, want)
		origin.Variables = nil // No command could be given such a variable.
		requireRefusal(t, sources[0], origin, want)
		requireRefusal(t, sources[2], origin, want)
	}
}

func TestAMissingSourceIsRefused(t *testing.T) {
	_, origin := sourcesOf(t, token)
	failing := []string{"sh", "-c", `cat "$0"; cat "$0" >&2; exit 3`, origin.Path("~/token")}
	for want, source := range map[string]policy.Secret{
		"no such file":       {File: "~/absent"},
		"not a regular file": {File: origin.Home},
		"not set":            {Env: "ABSENT"},
		"exit status 3":      {Command: failing},
		"over the limit":     {Command: []string{"yes"}},
	} {
		requireRefusal(t, source, origin, want)
	}
}

func TestNoFormatShowsAValue(t *testing.T) {
	values := secret.NewValues(map[string]string{"s": "dummy"})
	holder := struct{ Open, closed secret.Values }{values, values}
	for _, format := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		if text := fmt.Sprintf(format, holder); strings.Contains(text, "dummy") {
			t.Errorf("%s gave %s", format, text)
		}
	}
}

func TestCommonEncodingsAreMaskedAndFound(t *testing.T) {
	values := secret.NewValues(map[string]string{"s": token})
	quoted, err := json.Marshal(token)
	if err != nil {
		t.Fatal(err)
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, text := range []string{
		token,
		string(quoted),
		fmt.Sprintf("%q", token),
		fmt.Sprintf("%x", token),
		url.QueryEscape(token),
		url.UserPassword("x", token).String(),
		base64.RawURLEncoding.EncodeToString([]byte(token)),
		encode(token + "\n"),
		encode("x:" + token),
		encode("xy:" + token),
		encode("xyz:" + token),
		encode(token)[:76] + "\r\n" + encode(token)[76:],
	} {
		masked := values.Mask("one\n" + text + "\ntwo")
		left := strings.NewReplacer("one\n", "", "[secret s]", "", "\ntwo", "").Replace(masked)
		if len(left) > len("eHl6Om==.") || !strings.HasPrefix(masked, "one\n") || !strings.HasSuffix(masked, "\ntwo") {
			t.Errorf("%q is masked as %q", text, masked)
		}
		name, found, err := values.FoundIn(iotest.OneByteReader(strings.NewReader(strings.Repeat("-", 500) + text)))
		if name != "s" || !found || err != nil {
			t.Errorf("the search in %q gave %q, %v, %v", text, name, found, err)
		}
	}
	if _, found, _ := values.FoundIn(strings.NewReader(token[1:])); found {
		t.Error("another text counts as the secret")
	}
}

func TestSecretsThatOverlapAreMaskedWhole(t *testing.T) {
	values := secret.NewValues(map[string]string{"a": "dummy-one", "b": "one-more", "c": "dummy"})
	if got := values.Mask("<dummy-one-more> dummy"); got != "<[secret a]> [secret c]" {
		t.Errorf("got %q", got)
	}
}
