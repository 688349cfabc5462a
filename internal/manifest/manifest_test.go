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
	for got, want := range map[string]string{
		fmt.Sprint(r.Allow):          "[Read Bash(docker ps --format {{.Names}})]",
		fmt.Sprint(writtenDenies(r)): "[WebFetch Bash(sudo *)]",
		r.User:                       "left",
		r.Message:                    "a in /fleet/roles/a may Read+Bash(docker ps --format {{.Names}}); ask #ops 1.10",
		strings.Join(leaves, " "):    `["env" "A"]="1.10" ["model"]="a" ["Big"]=123456789012345678901234567890 ["env" "B.b"]="new" ["enabledPlugins"]={} ["crossSessionInbound"]="refuse" ["autoMemoryEnabled"]=false`,
		fmt.Sprint(r.Entries.Allow[0].Origin, r.Entries.Deny[1].Origin): "profile base, manifest.yaml:9 forbid, manifest.yaml:2",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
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
		if got := firstRole(t, text); string(jsonedit.Encode(got.Policy)) != string(jsonedit.Encode(want.Policy)) || got.Message != want.Message {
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
	want := []string{"Read=To review.", "Edit=", "WebFetch=New.", "Bash(git push *)=Open a \"pull request\",\nand $(wait).", "Bash(sudo *)=Never."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnchorsAndMergeKeysWork(t *testing.T) {
	r := firstRole(t, "x-base: &base {allow: &rules [Read], user: base}\nroles: [{user: own, <<: *base, name: a, deny: *rules}]")
	if got := fmt.Sprint(r.Allow, writtenDenies(r), r.User); got != "[Read] [Read]own" {
		t.Errorf("got %s", got)
	}
}

func TestARetiredRoleKeepsOnlyItsDenies(t *testing.T) {
	r := firstRole(t, "defaults: {allow: [Read]}\nroles: [{name: a, retired: true, directories: [..], deny: [Edit], expect: {allow: [Read]}}]")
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
	for text, want := range map[string]string{
		role("alow: []"):                           `:3:3: unknown key "alow" in a role | did you mean "allow"?`,
		role("ask: [Read]"):                        ":3:3: a role cannot have the key | nobody can be asked",
		role("mode: default"):                      ":3:3: a role cannot have the key | dontAsk",
		role("allow: Read"):                        ":3:10: allow must be a list | ",
		role("allow: [Bash(a, b)]"):                ":3:11: YAML splits | quote this rule: 'Bash(a, b)'",
		role("deny:\n  - Bash(echo #x)"):           ":4:5: YAML cuts | quote this rule: 'Bash(echo #x)'",
		role("deny:\n  - Bash(echo $(a) #x)"):      ":4:5: YAML cuts | quote this rule: 'Bash(echo $(a) #x)'",
		role("deny:\n  - Bash(x: y)"):              ":4:5: YAML reads this rule as a map | quote this rule: 'Bash(x: y)'",
		role("deny: [{rule: Bash(a, b)}]"):         ":3:17: YAML splits this text | quotes",
		role("deny: [{rule: Read, why: No, ask}]"): ":3:28: YAML splits this text | quotes",
		role("deny:\n  - rule: Bash(echo #x)"):     ":4:11: YAML cuts | quote this rule: 'Bash(echo #x)'",
		role("deny: [{why: No.}]"):                 ":3:10: this entry has no rule | {rule: RULE",
		role("deny: [{rul: Read}]"):                `:3:11: unknown key "rul" | "rule"`,
		role("deny: [{rule: Read, why: " + strings.Repeat("x", 2001) + "}]"): ":3:28: this reason is over the limit | shorten",
		role("deny: [git push]"):                                        ":3:10: \"git push\" is not a rule | Bash(git push)",
		role("deny:\n  - !Read(x)"):                                     ":4:5: YAML reads !Read(x) as a tag | quotes",
		role("deny: []\n  deny: []"):                                    ":4:3: the key \"deny\" stands twice | line 3",
		role("retired: yes please"):                                     ":3:12: retired must be true or false | ",
		role("hosts: []"):                                               ":3:10: hosts is empty | ",
		role("hosts: ['a[']"):                                           ":3:11: \"a[\" is not a host | ",
		role("dir: ~other/x"):                                           ":3:8: dir: only ~/ | ",
		role("use: [nope]"):                                             ":3:9: there is no profile | ",
		role("vars:\n    who: #ops"):                                    ":4:9: the variable who has no value | starts with #",
		role("message: '{{.Vars.x}}'"):                                  ":3:12: message: at <.Vars.x> | under vars",
		role(`message: '{{index .Vars "x"}}'`):                          ":3:12: message: at <index | under vars",
		role("message: '{{.Name'"):                                      ":3:12: message: unclosed action | {{.Name}}",
		role("message: '{{range 99999}}x{{end}}'"):                      ":3:12: the message is over the limit | shorten",
		role("message: ${CLAUDE_PLUGIN_ROOT}"):                          ":3:12: the message | never runs",
		role("settings: {model: 5}"):                                    ":3:21: model is a number, but must be a string | drops",
		role("settings: {disableAllHooks: true}"):                       ":3:14: settings cannot set disableAllHooks | lock",
		role("settings: {x: .inf}"):                                     ":3:17: .inf is not a number | decimal",
		role("settings: {permissions: {ask: []}}"):                      ":3:28: settings cannot set permissions.ask | nobody",
		role("settings: {hooks: {PermissionRequest: []}}"):              ":3:22: settings cannot add | first answer wins",
		role("settings: {hooks: {Stop: [{hooks: [{type: command}]}]}}"): ":3:38: this hook does not say | command",
		role("settings: {hooks: {Stop: [{hooks: [{type: x, command: fleet-hook}]}]}}"):             ":3:57: this runs fleet's own hook | remove",
		role("settings: {hooks: {Stop: [{hooks: [{type: x, args: ['${CLAUDE_PLUGIN_ROOT}']}]}]}}"): ":3:54: this hook holds | never runs",

		"roles:\n- name: a\n\tallow: []":                      ":3:1: not YAML | tab",
		"roles: [{name: ../a}]":                               ":1:16: \"../a\" will not do | letters",
		"defaults: {use: [x]}\nroles: []":                     ":1:18: there is no profile | ",
		"roles:\n- name:\u00a0a\n  allow: []":                 ":3:8: not YAML | no-break space",
		"```yaml\nroles: []\n```":                             ":1:1: not YAML | pasted",
		"roles: [{dir: x}]":                                   ":1:9: this role has no name | ",
		"roles: [{name: a}, {name: A}]":                       ":1:27: there is already a role named a | letter case",
		"roles: [{name: a}, {name: b, dir: roles/x/../a}]":    ":1:27: role b has the same folder | ",
		"roles: []\nprofiles: {a: {use: [b]}, b: {use: [a]}}": ":2:37: these profiles use each other in a cycle: a -> b -> a | ",
		"forbid: [Read]\nroles: [{name: a, except: [Read]}]":  ":2:28: Read is forbidden | defaults",
		"forbid: ['Read(!x)']\nroles: []":                     ":1:10: Read(!x) would carve | deny",
		"version: 2\nlater: true":                             ":1:10: this fleet reads manifests of version 1 | upgrade",
		"version: 1":                                          ":1:1: the manifest lists no roles | ",
		"":                                                    ": the manifest is empty | ",
		"roles: []\n---\nroles: []":                           ":2:1: a second YAML document | ",
		"roles: &r [*r]":                                      ":1:12: the alias *r stands inside | ",
		bomb.String():                                         ":8:19: with its aliases expanded | profiles",
		"roles: " + strings.Repeat("[", 100_000):              ":1:72: not YAML | at most 64 levels",
	} {
		_, err := source.Parse([]byte(text))
		message, hint, _ := strings.Cut(want, " | ")
		errs := diag.Split(err)
		if len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), source.Name+message) || diag.HintOf(errs[0]) == "" || !strings.Contains(diag.HintOf(errs[0]), hint) {
			t.Errorf("%.90q\n got %v\nwant %s", text, errs, want)
		}
	}
}

func TestAMessageThatLoopsWithoutEndIsRefused(t *testing.T) {
	t.Parallel()
	_, err := source.Parse([]byte("defaults: {message: 'x{{range 99999999999}}{{end}}'}\nroles: [{name: a}, {name: b}]"))
	if errs := diag.Split(err); len(errs) != 1 || !strings.Contains(errs[0].Error(), "to render") {
		t.Errorf("got %v", err)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(layered))
	f.Add([]byte("x-a: &a {allow: [Bash(a, b)]}\nroles:\n- <<: *a\n  name: a\n  settings: {hooks: {Stop: [{hooks: [{type: command, command: x}]}]}}"))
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
			if _, err := settings.Parse("", written); err != nil || !manifest.ValidName(r.Name) || r.Deny[len(r.Deny)-1] != rule.PlanMode {
				t.Errorf("role %q gives %s, %v", r.Name, written, err)
			}
		}
	})
}

func FuzzScalar(f *testing.F) {
	for _, text := range []string{"a: b #c", "it's", "a\nb\t\x7f\u0085", " a ", "null", "1e3", "*", strings.Repeat("word ", 100)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.ToValidUTF8(text, ""); strings.ContainsRune(text, 0) || strings.TrimSpace(text) == "" {
			return
		}
		r := firstRole(t, "roles:\n- name: a\n  directories:\n  - "+manifest.Scalar(text)+"\n  allow:\n  - "+manifest.Scalar("Bash("+text+")"))
		if r.Directories[0] != text || r.Allow[0].Spec() != text {
			t.Errorf("%q came back as %q and %q", text, r.Directories, r.Allow)
		}
	})
}
