package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/jsonedit"
	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/test/proptest"
	"fleet/internal/verify/probe/probetest"
)

func changesMeaning(c change.Change) bool {
	return c.Op != change.Reorder || c.Effect != change.Neutral
}

func TestSharingRulesChangesNoRolesMeaning(t *testing.T) {
	src := manifest.Source{Name: "manifest.yaml", Dir: probetest.Dir(t)}
	shared := 0
	builtIn := slices.Concat(rule.LastingDenies(nil), policy.Policy{}.MemoryDenies(""), []rule.Rule{rule.PlanMode})
	proptest.Check(t, func(rt *rapid.T) {
		im := importer.Import{Source: src, Parse: src.ParseDraft}
		var before []policy.Policy
		for i := range rapid.IntRange(2, 3).Draw(rt, "roles") {
			p := proptest.Policy(rt, "role")
			p = policy.Policy{Allow: append([]rule.Rule{}, p.Allow...), Deny: slices.Concat(p.Deny, builtIn)}
			dir := fmt.Sprint(src.Dir, "/r", i)
			probetest.Put(t, dir+"/"+policy.SettingsFile, `{"permissions":`+string(jsonedit.Encode(p))+`}`)
			im.Dirs = append(im.Dirs, dir)
			before = append(before, p)
		}
		res, err := im.Run()
		if err != nil {
			rt.Fatal(err)
		}
		m, err := src.Parse(res.Text)
		if err != nil {
			rt.Fatal(err)
		}
		shared += len(res.Profiles)
		for i, role := range m.Roles {
			wanted := policy.Policy{Allow: role.Allow, Deny: role.Deny}
			changes := change.States{OnDisk: before[i], Wanted: wanted}.Changes()
			if slices.ContainsFunc(changes, changesMeaning) {
				rt.Fatalf("%v became %v, in\n%s", before[i], role.Policy, res.Text)
			}
		}
	})
	if shared == 0 {
		t.Error("no case made a profile")
	}
}

// importTwo adds two roles that share a rule, and so a profile too.
func importTwo(tb testing.TB) importer.Import {
	tb.Helper()
	im := importer.Import{Source: manifest.Source{Name: "manifest.yaml", Dir: probetest.Dir(tb)}}
	im.Parse = im.Source.ParseDraft
	for _, name := range []string{"/roles/one", "/roles/two"} {
		im.Dirs = append(im.Dirs, im.Source.Dir+name)
		probetest.Put(tb, im.Source.Dir+name+"/"+policy.SettingsFile, `{"permissions": {"allow": ["Read"]}}`)
	}
	return im
}

const commented = "# Ours.\nroles:\n  - name: old\n\n# Always.\nforbid:\n  - rule: WebFetch\n    why: No web.\n"

func TestImportKeepsAnyKindOfLineEnd(t *testing.T) {
	im := importTwo(t)
	into := func(text string) string {
		im.Text = []byte(text)
		res, err := im.Run()
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return string(res.Text)
	}
	for _, pair := range [][2]string{{"\n", "\r\n"}, {"\n", "\r"}, {"Ours.", "Ours.\u2028#\u2029#\u0085#"}} {
		saved := strings.NewReplacer(pair[:]...).Replace
		got := into(saved(commented))
		if want := saved(into(commented)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestImportRefusesToChangeWhatAManifestSays(t *testing.T) {
	im := importTwo(t)
	for _, test := range []struct{ text, want string }{
		{
			text: "x-base: &base\n  roles: [{name: old}]\n<<: *base\n",
			want: "manifest.yaml:3:1: a new roles key would override",
		},
		{
			text: "x-base: &base\n  profiles: {ours: {}}\n<<: *base\nroles:\n- name: a\n",
			want: "manifest.yaml:3:1: a new profiles key would override",
		},
		{
			text: "defaults:\n  message: \"Ask in\n#ops\"\n",
			want: "manifest.yaml:2:12: adding to roles would change this text",
		},
		{
			text: "roles:\n  - name: old\n    message: |\n      No.",
			want: "manifest.yaml:3:14: adding to roles would change this text",
		},
		{
			text: "roles:\n  - name: old\n    message: |+\n      No.\n\nforbid: []\n",
			want: "manifest.yaml:3:14: adding to roles would change this text",
		},
	} {
		im.Text = []byte(test.text)
		if res, err := im.Run(); err == nil || !strings.Contains(err.Error(), test.want) || res.Text != nil {
			t.Errorf("%q became %q with %v, want %q", test.text, res.Text, err, test.want)
		}
	}
}

func TestImportFillsAnEmptyDocumentBeforeItsEnd(t *testing.T) {
	im := importTwo(t)
	im.Text = []byte("---\n# Ours.\n...\n")
	res, err := im.Run()
	if err != nil {
		t.Fatal(err)
	}
	text := string(res.Text)
	if !strings.HasPrefix(text, "---\n# Ours.\nversion: 1\n") || !strings.HasSuffix(text, "]\n...\n") {
		t.Errorf("got %q", text)
	}
}

func FuzzImportAddsRolesAndChangesNoOther(f *testing.F) {
	for _, text := range []string{
		commented,
		"",
		"---",
		"roles:\r",
		"profiles: {}\n...\n",
		"roles: []",
		"? roles\n: - name: a\n",
		"\xff\xfe#\x00",
		"x-a: &a\n  roles: [{name: a}]\n<<: *a\n",
		"roles:\n- name: a\n  message: \"a\n#b\"\n",
		"roles:\n- name: a\n  message: |\n    a",
	} {
		f.Add([]byte(text))
	}
	two := importTwo(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		im := two
		im.Text = text
		res, err := im.Run()
		if err != nil || res.Text == nil {
			return
		}
		var old []*policy.Role
		if before, err := im.Source.Parse(text); err == nil {
			old = before.Roles
		}
		after, err := im.Source.Parse(res.Text)
		if err != nil || len(after.Roles) != len(old)+len(res.Roles) {
			t.Fatalf("%q became %q: %v", text, res.Text, err)
		}
		for i, role := range old {
			now := after.Roles[i]
			if now.Name != role.Name || now.Dir != role.Dir || now.Message != role.Message || !now.Equal(role.Policy) {
				t.Fatalf("role %s changed when %q became %q", role.Name, text, res.Text)
			}
		}
	})
}
