package confine_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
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
