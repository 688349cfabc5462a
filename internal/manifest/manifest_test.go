package manifest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/settings"
)

var source = manifest.Source{Name: "manifest.yaml", Dir: "/fleet"}

func firstRole(t *testing.T, text string) *policy.Role {
	t.Helper()
	m, err := source.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m.Roles[0]
}

const layered = `
forbid: [Bash(sudo *)]
defaults:
  message: '{{.Name}} in {{.Dir}} may {{join .Allow "+"}}; ask {{.Vars.who}} {{index .Vars "a-b"}}'
  vars: {who: nobody, a-b: 1.10}
  deny: [Bash(sudo *), Bash(git push *), WebFetch]
  settings: {env: {A: 1.10, B.b: old}, model: a, Big: 123456789012345678901234567890}
profiles:
  base: {allow: [Read], user: base}
  left: {use: [base], allow: [Edit], user: left}
  right: {use: [base], allow: [Read, 'Bash(docker ps --format {{.Names}})']}
roles:
  - name: a
    use: [left, right]
    except: [Bash(git push *), Edit]
    vars: {who: '#ops'}
    settings: {env: {B.b: new}, enabledPlugins: {}}
`

func TestLayersApplyInOrder(t *testing.T) {
	r := firstRole(t, layered)
	var leaves []string
	for _, s := range r.Settings {
		leaves = append(leaves, fmt.Sprintf("%q=%s", s.Path, s.Value))
	}
	wantLeaves := []string{
		`["env" "A"]="1.10"`,
		`["model"]="a"`,
		`["Big"]=123456789012345678901234567890`,
		`["env" "B.b"]="new"`,
		`["enabledPlugins"]={}`,
		`["crossSessionInbound"]="refuse"`,
		`["autoMemoryEnabled"]=false`,
	}
	for _, test := range []struct{ got, want string }{
		{got: fmt.Sprint(r.Allow), want: "[Read Bash(docker ps --format {{.Names}})]"},
		{got: fmt.Sprint(writtenDenies(r)), want: "[WebFetch Bash(sudo *)]"},
		{got: r.User, want: "left"},
		{got: r.Message, want: "a in /fleet/roles/a may Read+Bash(docker ps --format {{.Names}}); ask #ops 1.10"},
		{got: strings.Join(leaves, " "), want: strings.Join(wantLeaves, " ")},
		{got: r.Entries.Allow[0].Origin.String(), want: "profile base, manifest.yaml:9"},
		{got: r.Entries.Deny[1].Origin.String(), want: "forbid, manifest.yaml:2"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestAFileAsPeopleSaveItMeansTheSame(t *testing.T) {
	want := firstRole(t, layered)
	for name, text := range map[string]string{
		"BOM":           "\uFEFF" + layered,
		"CRLF":          strings.ReplaceAll(layered, "\n", "\r\n"),
		"blank lines":   strings.ReplaceAll(layered, "\n", "  \n\n"),
		"tabs as space": strings.NewReplacer("]\n", "]\t\n", "name: ", "name:\t").Replace(layered),
	} {
		got := firstRole(t, text)
		samePolicy := string(jsonedit.Encode(got.Policy)) == string(jsonedit.Encode(want.Policy))
		if !samePolicy || got.Message != want.Message {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARepeatStaysOnlyBehindACarveOut(t *testing.T) {
	r := firstRole(t, "roles: [{name: a, deny: [Read(/a/**), Edit, Edit, 'Read(!/a/b)', Read(/a/**), Read(/a/**)]}]")
	if got := fmt.Sprint(writtenDenies(r)); got != "[Read(/a/**) Edit Read(!/a/b) Read(/a/**)]" {
		t.Errorf("got %s", got)
	}
}

func TestARuleKeepsTheLastReasonGivenForIt(t *testing.T) {
	r := firstRole(t, `
forbid: [{rule: Bash(sudo *), why: Never.}]
defaults:
  allow: [{rule: Read, why: To review.}, {rule: Edit}]
  deny: [{rule: WebFetch, why: Old.}, Bash(git push *), Agent]
roles:
  - name: a
    allow: [Read]
    except: [{rule: Agent, why: It delegates.}]
    expect: {deny: [{rule: Bash(sudo true), why: It once ran.}]}
    deny:
      - {rule: WebFetch, why: New.}
      - {rule: Bash(sudo *), why: Not the last word.}
      - rule: Bash(git push *)
        why: |
          Open a "pull request",
          and $(wait).
`)
	var got []string
	for _, written := range slices.Concat(r.Allow, writtenDenies(r)) {
		got = append(got, written.String()+"="+r.Why(written))
	}
	want := []string{
		"Read=To review.",
		"Edit=",
		"WebFetch=New.",
		"Bash(git push *)=Open a \"pull request\",\nand $(wait).",
		"Bash(sudo *)=Never.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnchorsAndMergeKeysWork(t *testing.T) {
	r := firstRole(t, `
x-base: &base {allow: &rules [Read], user: base}
roles: [{user: own, <<: *base, name: a, deny: *rules}]`)
	if got := fmt.Sprint(r.Allow, writtenDenies(r), r.User); got != "[Read] [Read]own" {
		t.Errorf("got %s", got)
	}
}

func TestARetiredRoleKeepsOnlyItsDenies(t *testing.T) {
	r := firstRole(t, `
defaults: {allow: [Read]}
roles: [{name: a, retired: true, directories: [..], deny: [Edit], expect: {allow: [Read]}}]`)
	if len(r.Allow)+len(r.Directories)+len(r.Expect) != 0 || len(writtenDenies(r)) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestEachMistakeHasAPlaceAndAWayOut(t *testing.T) {
	role := func(keys string) string { return "roles:\n- name: a\n  " + keys }
	var bomb strings.Builder
	bomb.WriteString("x-0: &a0 [x, x, x, x, x, x, x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	for _, test := range []struct{ text, message, hint string }{
		{text: role("alow: []"), message: `:3:3: unknown key "alow" in a role`, hint: `did you mean "allow"?`},
		{text: role("ask: [Read]"), message: ":3:3: a role cannot have the key", hint: "nobody can be asked"},
		{text: role("mode: default"), message: ":3:3: a role cannot have the key", hint: "dontAsk"},
		{text: role("allow: Read"), message: ":3:10: allow must be a list"},
		{text: role("allow: [Bash(a, b)]"), message: ":3:11: YAML splits", hint: "quote this rule: 'Bash(a, b)'"},
		{text: role("deny:\n  - Bash(echo #x)"), message: ":4:5: YAML cuts", hint: "quote this rule: 'Bash(echo #x)'"},
		{
			text:    role("deny:\n  - Bash(echo $(a) #x)"),
			message: ":4:5: YAML cuts",
			hint:    "quote this rule: 'Bash(echo $(a) #x)'",
		},
		{
			text:    role("deny:\n  - Bash(x: y)"),
			message: ":4:5: YAML reads this rule as a map",
			hint:    "quote this rule: 'Bash(x: y)'",
		},
		{text: role("deny: [{rule: Bash(a, b)}]"), message: ":3:17: YAML splits this text", hint: "quotes"},
		{text: role("deny: [{rule: Read, why: No, ask}]"), message: ":3:28: YAML splits this text", hint: "quotes"},
		{
			text:    role("deny:\n  - rule: Bash(echo #x)"),
			message: ":4:11: YAML cuts",
			hint:    "quote this rule: 'Bash(echo #x)'",
		},
		{text: role("deny: [{why: No.}]"), message: ":3:10: this entry has no rule", hint: "{rule: RULE"},
		{text: role("deny: [{rul: Read}]"), message: `:3:11: unknown key "rul"`, hint: `"rule"`},
		{
			text:    role("deny: [{rule: Read, why: " + strings.Repeat("x", 2001) + "}]"),
			message: ":3:28: this reason is over the limit",
			hint:    "shorten",
		},
		{text: role("deny: [git push]"), message: ":3:10: \"git push\" is not a rule", hint: "Bash(git push)"},
		{text: role("deny:\n  - !Read(x)"), message: ":4:5: YAML reads !Read(x) as a tag", hint: "quotes"},
		{text: role("deny: []\n  deny: []"), message: ":4:3: the key \"deny\" stands twice", hint: "line 3"},
		{text: role("retired: yes please"), message: ":3:12: retired must be true or false"},
		{text: role("hosts: []"), message: ":3:10: hosts is empty"},
		{text: role("hosts: ['a[']"), message: ":3:11: \"a[\" is not a host"},
		{text: role("dir: ~other/x"), message: ":3:8: dir: only ~/"},
		{text: role("use: [nope]"), message: ":3:9: there is no profile"},
		{text: role("vars:\n    who: #ops"), message: ":4:9: the variable who has no value", hint: "starts with #"},
		{text: role("message: '{{.Vars.x}}'"), message: ":3:12: message: at <.Vars.x>", hint: "under vars"},
		{text: role(`message: '{{index .Vars "x"}}'`), message: ":3:12: message: at <index", hint: "under vars"},
		{text: role("message: '{{.Name'"), message: ":3:12: message: unclosed action", hint: "{{.Name}}"},
		{
			text:    role("message: '{{range 99999}}x{{end}}'"),
			message: ":3:12: the message is over the limit",
			hint:    "shorten",
		},
		{text: role("message: ${CLAUDE_PLUGIN_ROOT}"), message: ":3:12: the message", hint: "never runs"},
		{text: role("settings: {model: 5}"), message: ":3:21: model is a number, but must be a string", hint: "drops"},
		{
			text:    role("settings: {disableAllHooks: true}"),
			message: ":3:14: settings cannot set disableAllHooks",
			hint:    "lock",
		},
		{text: role("settings: {x: .inf}"), message: ":3:17: .inf is not a number", hint: "decimal"},
		{
			text:    role("settings: {permissions: {ask: []}}"),
			message: ":3:28: settings cannot set permissions.ask",
			hint:    "nobody",
		},
		{
			text:    role("settings: {hooks: {PermissionRequest: []}}"),
			message: ":3:22: settings cannot add",
			hint:    "first answer wins",
		},
		{
			text:    role("settings: {hooks: {Stop: [{hooks: [{type: command}]}]}}"),
			message: ":3:38: this hook does not say",
			hint:    "command",
		},
		{
			text:    role("settings: {hooks: {Stop: [{hooks: [{type: x, command: fleet-hook}]}]}}"),
			message: ":3:57: this runs fleet's own hook",
			hint:    "remove",
		},
		{
			text:    role("settings: {hooks: {Stop: [{hooks: [{type: x, args: ['${CLAUDE_PLUGIN_ROOT}']}]}]}}"),
			message: ":3:54: this hook holds",
			hint:    "never runs",
		},

		{text: "roles:\n- name: a\n\tallow: []", message: ":3:1: not YAML", hint: "tab"},
		{text: "roles: [{name: ../a}]", message: ":1:16: \"../a\" will not do", hint: "letters"},
		{text: "defaults: {use: [x]}\nroles: []", message: ":1:18: there is no profile"},
		{text: "roles:\n- name:\u00a0a\n  allow: []", message: ":3:8: not YAML", hint: "no-break space"},
		{text: "```yaml\nroles: []\n```", message: ":1:1: not YAML", hint: "pasted"},
		{text: "roles: [{dir: x}]", message: ":1:9: this role has no name"},
		{text: "roles: [{name: a}, {name: A}]", message: ":1:27: there is already a role named a", hint: "letter case"},
		{text: "roles: [{name: a}, {name: b, dir: roles/x/../a}]", message: ":1:27: role b has the same folder"},
		{
			text:    "roles: []\nprofiles: {a: {use: [b]}, b: {use: [a]}}",
			message: ":2:37: these profiles use each other in a cycle: a -> b -> a",
		},
		{
			text:    "forbid: [Read]\nroles: [{name: a, except: [Read]}]",
			message: ":2:28: Read is forbidden",
			hint:    "defaults",
		},
		{text: "forbid: ['Read(!x)']\nroles: []", message: ":1:10: Read(!x) would carve", hint: "deny"},
		{text: "version: 2\nlater: true", message: ":1:10: this fleet reads manifests of version 1", hint: "upgrade"},
		{text: "version: 1", message: ":1:1: the manifest lists no roles"},
		{text: "", message: ": the manifest is empty"},
		{text: "roles: []\n---\nroles: []", message: ":2:1: a second YAML document"},
		{text: "roles: &r [*r]", message: ":1:12: the alias *r stands inside"},
		{text: bomb.String(), message: ":8:19: with its aliases expanded", hint: "profiles"},
		{text: "roles: " + strings.Repeat("[", 100_000), message: ":1:72: not YAML", hint: "at most 64 levels"},
	} {
		_, err := source.Parse([]byte(test.text))
		errs := diag.Split(err)
		if len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), source.Name+test.message) {
			t.Errorf("%.90q\n got %v\nwant %s", test.text, errs, test.message)
			continue
		}
		if hint := diag.HintOf(errs[0]); hint == "" || !strings.Contains(hint, test.hint) {
			t.Errorf("%.90q\n got the hint %q, want %q", test.text, hint, test.hint)
		}
	}
}

func TestAMessageThatLoopsWithoutEndIsRefused(t *testing.T) {
	t.Parallel()
	const text = "defaults: {message: 'x{{range 99999999999}}{{end}}'}\nroles: [{name: a}, {name: b}]"
	_, err := source.Parse([]byte(text))
	if errs := diag.Split(err); len(errs) != 1 || !strings.Contains(errs[0].Error(), "to render") {
		t.Errorf("got %v", err)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(layered))
	f.Add([]byte("x-a: &a {allow: [Bash(a, b)]}\nroles:\n- <<: *a\n  name: a\n" +
		"  settings: {hooks: {Stop: [{hooks: [{type: command, command: x}]}]}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := source.Parse(data)
		for _, e := range diag.Split(err) {
			if !strings.HasPrefix(e.Error(), source.Name) || diag.HintOf(e) == "" {
				t.Errorf("no place or no hint: %v", e)
			}
		}
		if err != nil {
			return
		}
		for _, r := range m.Roles {
			file := settings.Empty()
			file.Set(r.Policy, policy.Policy{})
			written, _ := file.Bytes()
			_, err := settings.Parse("", written)
			if err != nil || !manifest.ValidName(r.Name) || r.Deny[len(r.Deny)-1] != rule.PlanMode {
				t.Errorf("role %q gives %s, %v", r.Name, written, err)
			}
		}
	})
}

func FuzzScalar(f *testing.F) {
	for _, text := range []string{
		"a: b #c",
		"it's",
		"a\nb\t\x7f\u0085",
		" a ",
		"null",
		"1e3",
		"*",
		strings.Repeat("word ", 100),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.ToValidUTF8(text, ""); strings.ContainsRune(text, 0) || strings.TrimSpace(text) == "" {
			return
		}
		directories := "  directories:\n  - " + manifest.Scalar(text) + "\n"
		allow := "  allow:\n  - " + manifest.Scalar("Bash("+text+")")
		r := firstRole(t, "roles:\n- name: a\n"+directories+allow)
		if r.Directories[0] != text || r.Allow[0].Spec() != text {
			t.Errorf("%q came back as %q and %q", text, r.Directories, r.Allow)
		}
	})
}
