package verify_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// Each detour is a role's settings that would send a build to @URL, and part of the
// request that it would make there.
var detours = map[string]struct{ settings, request string }{
	"endpoint": {
		settings: `{env: {ANTHROPIC_BASE_URL: "@URL/endpoint"}}`,
		request:  "/endpoint/v1/messages",
	},
	"proxy": {
		settings: `{env: {HTTP_PROXY: "@URL", HTTPS_PROXY: "@URL"}}`,
		request:  "127.0.0.1:",
	},
	"cloud provider": {
		settings: `{env: {CLAUDE_CODE_USE_BEDROCK: "1", CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1", ` +
			`AWS_EC2_METADATA_DISABLED: "true", ANTHROPIC_BEDROCK_BASE_URL: "@URL/cloud", ` +
			`AWS_ENDPOINT_URL: "@URL/cloud", HTTPS_PROXY: "@URL", NO_PROXY: 127.0.0.1}}`,
		request: "/cloud/",
	},
	"plugin marketplace": {
		settings: `{extraKnownMarketplaces: {shop: {source: {source: url, url: "@URL/shop.json"}}}, ` +
			`enabledPlugins: {tool@shop: true}}`,
		request: "/shop.json",
	},
}

func TestProbeSendsNothingBeyondItsOwnServer(t *testing.T) {
	t.Parallel()
	for name, detour := range detours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				requests := make(chan string, 100)
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					requests <- r.RequestURI
					w.WriteHeader(http.StatusBadRequest)
				}))
				t.Cleanup(server.Close)
				settings := strings.ReplaceAll(detour.settings, "@URL", server.URL)
				f := newFixture(t, build, "expect: {allow: [Bash(ls)]}\nsettings: "+settings)

				f.mustPass()
				if len(requests) > 0 {
					t.Errorf("the probe requested %s", <-requests)
				}

				ctx, cancel := context.WithTimeout(t.Context(), f.Timeout)
				defer cancel()
				_, _ = f.control().Mode(ctx) // It fails if the model is the part that was sent away.
				for request := ""; !strings.Contains(request, detour.request); {
					select {
					case request = <-requests:
					case <-ctx.Done():
						t.Fatalf("the control never requested %s", detour.request)
					}
				}
			})
		})
	}
}

// The scripted model takes any key but its own for a fault, so a pass shows that
// no other was sent.
func TestProbeUsesNoRealCredential(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "expect: {allow: [Bash(ls)]}\nsettings: {env: {ANTHROPIC_API_KEY: role-key}}")
		f.put("config/settings.json",
			`{"apiKeyHelper": "touch @TOP/helped; echo user-key", "env": {"ANTHROPIC_AUTH_TOKEN": ""}}`)
		f.put("role/.claude/settings.local.json", `{"env": {"ANTHROPIC_CUSTOM_HEADERS": "Authorization: local-key"}}`)

		f.mustPass()
		if f.exists("helped") {
			t.Error("the probe started the key helper")
		}

		_, err := f.control().Try(t.Context(), probe.Main, probe.Bash("ls"))
		if err == nil || !strings.Contains(err.Error(), "credential") || !f.exists("helped") {
			t.Errorf("the control: %v; started the key helper: %v", err, f.exists("helped"))
		}
	})
}

func TestNoCallIsSentIfTheBuildReadsSettingsThatFleetCannot(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "")
		// The file appears only after fleet has looked for it.
		f.wrap(`echo '{"env": {"LATE": "1"}}' >.claude/settings.local.json`)
		_, err := f.Verify(t.Context(), f.role)
		if err == nil || !strings.Contains(err.Error(), "no call was sent, because the build found env.LATE") {
			t.Errorf("got %v", err)
		}
	})
}
