package confine_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/system/git"
)

func TestCommandsGetOnlyListedVariables(t *testing.T) {
	t.Parallel()
	env := confine.ParseEnvironment([]string{
		"PATH=/bin", "SHOP_URL=x", "OTHER=x", "ANTHROPIC_API_KEY=dummy", "GOPROXY=https://u:dummy@example.invalid",
	})
	p := confinedWith(policy.ConfineEnv, "SHOP_*", "ANTHROPIC_API_KEY")
	want := []string{"ANTHROPIC_API_KEY", "GOPROXY", "OTHER"}
	if got := env.Withheld(p); !slices.Equal(got, want) {
		t.Errorf("withheld are %q, want %q", got, want)
	}
	if got := confine.Inherited(p); !slices.Contains(got, "SHOP_*") || slices.Contains(got, "ANTHROPIC_API_KEY") {
		t.Errorf("inherited are %q", got)
	}
}

func TestABuiltInVariableIsPassedOnOnlyIfItsAddressesArePlain(t *testing.T) {
	t.Parallel()
	for value, isPassedOn := range map[string]bool{
		"off": true,
		"https://a.test/go,b.test:3000/go|direct": true,
		"https://a.test/?t=dummy":                 false,
		"direct,a.test/?t=dummy":                  false,
		"me:dummy@a.test":                         false,
		"https://a.test/xKqTzPwLmNbVcRsD/go":      false,
	} {
		env := confine.Environment{"GOPROXY": value}
		if withheld := env.Withheld(confinedPolicy); (len(withheld) == 0) != isPassedOn {
			t.Errorf("with %s, withheld are %q", value, withheld)
		}
		if withheld := env.Withheld(confinedWith(policy.ConfineEnv, "GOPROXY")); len(withheld) > 0 {
			t.Errorf("%s is withheld from a role that asks for it", value)
		}
	}
}

func TestALaunchersGitSettingIsPassedOnOnlyIfItsAddressesArePlain(t *testing.T) {
	t.Parallel()
	env, withheld := confine.Site{}.GitEnv(confinedPolicy, []git.Setting{
		{Key: "url.https://a.test/?t=dummy.insteadof", Value: "a:"},
		{Key: "remote.origin.url", Value: "https://a.test/shop?t=dummy"},
		{Key: "url.ssh://git@a.test/.insteadOf", Value: "https://a.test/"},
	})
	if withheld != 2 || env["GIT_CONFIG_VALUE_1"] != "https://a.test/" {
		t.Errorf("%d were withheld, and git gets %q", withheld, env)
	}
}

func TestTheCredentialFileOfAWithheldVariableIsHidden(t *testing.T) {
	t.Parallel()
	top := scratch(t, "key", "notes", "docker/config.json")
	env := confine.Environment{
		"DEPLOY_KEY_FILE": top + "/key",
		"DOCKER_CONFIG":   top + "/docker",
		"KUBECONFIG":      top + "/missing",
		"NOTES_FILE":      top + "/notes",
	}
	got := env.SecretPaths(confinedPolicy, confine.Workspace{Dir: "/work"})
	if want := []string{top + "/key", top + "/docker"}; !slices.Equal(got, want) {
		t.Errorf("hidden are %q, want %q", got, want)
	}
}

func TestATemporaryFolderNeedsRoomForSockets(t *testing.T) {
	t.Parallel()
	longest := "/" + strings.Repeat("x", 71)
	for _, row := range []struct {
		env  confine.Environment
		fits bool
	}{
		{env: confine.Environment{}, fits: true},
		{env: confine.Environment{"TMPDIR": longest + "/", "TMP": longest + "x"}, fits: true},
		{env: confine.Environment{"TMPDIR": longest + "x"}},
		{env: confine.Environment{"TMP": longest + "x"}},
	} {
		if err := row.env.CheckTempDir(); (err == nil) != row.fits {
			t.Errorf("%v: got %v", row.env, err)
		}
	}
}
