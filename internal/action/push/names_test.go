package push

import "testing"

func TestWhatAPatternProtects(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		isLink, want  bool
	}{
		{pattern: ".github/**", file: ".github/workflows/ci.yml", want: true},
		{pattern: ".github/**", file: ".github", want: true},
		{pattern: ".github/**", file: ".github./x", want: true},
		{pattern: ".github/**", file: `.github\x`, want: true},
		{pattern: ".github/**", file: ".githubs/x"},
		{pattern: ".github/**", file: "docs/.github/x"},
		{pattern: ".github", file: "docs/.github/x", want: true},
		{pattern: "*.tf", file: "infra/Main.TF", want: true},
		{pattern: "*.tf", file: "infra", isLink: true},
		{pattern: "caf\u00e9/*", file: "CAFE\u0301/menu", want: true},
		{pattern: "scripts/*", file: "\u017fcripts/x", want: true},
		{pattern: "ci/[!t]*", file: "ci/prod", want: true},
		{pattern: "ci/[!t]*", file: "ci/test"},
		{pattern: `app/\[id]/*`, file: "app/[id]/page.js", want: true},
		{pattern: "a/**/key", file: "a/key", want: true},
		{pattern: "a/**/key", file: "a/b/c/key", want: true},
		{pattern: "a/**/key", file: "a", isLink: true, want: true},
		{pattern: "**/.github/workflows/*", file: "app/.github", isLink: true, want: true},
		{pattern: "ci/*/deploy.sh", file: "ci/README"},
	} {
		if got := protects(c.pattern, c.file, c.isLink); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
