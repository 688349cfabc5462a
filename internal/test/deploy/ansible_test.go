package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// The braces are for fleet and for docker, and would be errors to Jinja, as the = is to PyYAML.
const manifest = `defaults:
  message: "The {{.Name}} role is locked down."
  allow: ["Bash(docker ps --format {{.Names}})"]
  vars: {sign: =}
  settings: {env: {TOKEN: hunter2}}
roles:
  - {name: everywhere}
  - {name: builder, hosts: [build-*]}
  - {name: web, hosts: [web-1]}
`

const inventory = `all:
  hosts: {build-1: , build-2: , web-1: }
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
    fleet_binaries: %q
    fleet_dir: "%s/{{ inventory_hostname }}/it's a fleet"
    fleet_bin_dir: "%[2]s/{{ inventory_hostname }}/bin"
`

// control is a control machine, with three hosts that are folders.
type control struct {
	terminal
	hosts string
}

// pythonStartup runs at the start of every Python process, and saves a third of a playbook's time.
// A task brings Ansible's library along as source, which Python would compile anew each time.
// Once the installed package is imported, the same files are taken from its byte-code cache.
const pythonStartup = `import gc
gc.disable()
import ansible
`

func newControl(t *testing.T) control {
	t.Helper()
	probetest.Need(t, "ansible-playbook")
	c := control{terminal: newTerminal(t), hosts: probetest.Dir(t)}
	startup := probetest.Put(t, probetest.Dir(t)+"/sitecustomize.py", pythonStartup)
	c.env = append(c.env,
		"LC_ALL=C.UTF-8",
		"TMPDIR="+probetest.Dir(t),
		"PYTHONPATH="+filepath.Dir(startup),
		"ANSIBLE_REMOTE_TMP="+probetest.Dir(t),
		"ANSIBLE_MODULE_COMPRESSION=ZIP_STORED",
		// By default Ansible looks for a task's result a thousand times a second.
		"ANSIBLE_INTERNAL_POLL_INTERVAL=0.02",
	)
	c.run(t, "mkdir", c.hosts+"/build-1", c.hosts+"/build-2", c.hosts+"/web-1")
	binaries := filepath.Dir(probetest.Program(t, "fleet"))
	probetest.Put(t, c.dir+"/inventory.yml", fmt.Sprintf(inventory, binaries, c.hosts))
	probetest.Put(t, c.dir+"/manifest.yaml", manifest)
	return c
}

// tryPlaybook runs one of fleet's playbooks, whatever comes of it.
func (c control) tryPlaybook(t *testing.T, playbook string, args ...string) (string, error) {
	t.Helper()
	args = append(args, "-i", "inventory.yml", checkout+"/scripts/ansible/"+playbook)
	return c.try(t, "ansible-playbook", args...)
}

func (c control) fleetDir(host string) string { return c.hosts + "/" + host + "/it's a fleet" }

var recapLine = regexp.MustCompile(`(?m)^(\S+) +: ok=\d+ +changed=(\d+) .* failed=(\d+)`)

// play runs a playbook, and requires its recap to be want: each host that it
// reached, with how many tasks changed and how many failed.
func (c control) play(t *testing.T, want, playbook string, args ...string) string {
	t.Helper()
	out, err := c.tryPlaybook(t, playbook, args...)
	var recap []string
	for _, m := range recapLine.FindAllStringSubmatch(out, -1) {
		recap = append(recap, m[1]+" "+m[2]+"/"+m[3])
	}
	got := strings.Join(recap, ", ")
	wantFailure := strings.Contains(want, "/1")
	if got != want || (err != nil) != wantFailure || strings.Contains(out, "hunter2") {
		t.Fatalf("%s %v: recap %q, want %q and no secret; %v\n%s", playbook, args, got, want, err, out)
	}
	return out
}

// leavesHostsAlone requires that work changes no name and no file on any host.
func (c control) leavesHostsAlone(t *testing.T, work func()) {
	t.Helper()
	describe := func() string {
		return c.run(t, "sh", "-c", `find "$1" -print -type f -exec cksum {} \; | sort`, "sh", c.hosts)
	}
	before := describe()
	work()
	if after := describe(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestPlaybooksRunThreeHosts(t *testing.T) {
	t.Parallel()
	c := newControl(t)
	const together = "--extra-vars=fleet_batches=3"

	c.leavesHostsAlone(t, func() {
		out := c.play(t, "web-1 1/0", "sync.yml", "--check", "--diff", "--limit=web-1")
		wantText(t, out, "+ everywhere, web", "Bash(docker ps --format {{.Names}})", "2 to change")
		if strings.Contains(out, "warning:") {
			t.Errorf("a host with no fleet yet is warned about:\n%s", out)
		}
	})

	c.play(t, "build-1 1/0, build-2 1/0, web-1 1/0", "sync.yml", "--diff", together)
	wantRoles := map[string]string{
		"build-1": "builder\neverywhere\n",
		"build-2": "builder\neverywhere\n",
		"web-1":   "everywhere\nweb\n",
	}
	for host, want := range wantRoles {
		if got := c.run(t, "ls", c.fleetDir(host)+"/roles"); got != want {
			t.Errorf("%s has the roles %q, want %q", host, got, want)
		}
		c.refuse(t, c.fleetDir(host)+"/roles/everywhere", "ping {{ "+host+" }}")
	}

	widened := strings.Replace(manifest, "name: web,", "name: web, allow: [Bash(make)],", 1)
	probetest.Put(t, c.dir+"/manifest.yaml", widened)
	c.leavesHostsAlone(t, func() {
		out := c.play(t, "build-1 0/0, web-1 1/0", "sync.yml", "--check", "--diff", "--limit=*-1", together)
		wantText(t, out, "+ allow  Bash(make)  WIDENS", "1 to change (1 widens), 1 in sync")
	})

	probetest.Put(t, c.fleetDir("build-1")+"/.fleet/log/everywhere/records/ONE.json", `{"outcome": "lost"}`)
	c.play(t, "build-1 2/0, build-2 1/0, web-1 1/0", "gather.yml")
	wantText(t, c.run(t, "sh", "-c", "cat gathered/build-1/runs-*.json"), `"id": "ONE"`)
	c.refuse(t, c.fleetDir("web-1")+"/roles/web", "later")
	c.run(t, "mkfifo", c.fleetDir("web-1")+"/.fleet/log/web/planted.jsonl")
	wantText(t, c.play(t, "build-1 0/0, build-2 0/0, web-1 1/1", "gather.yml"), "planted.jsonl: not read")

	// A role that left a host is shown, and is no change. Neither is a comment.
	moved := strings.Replace(manifest, "hosts: [web-1]", "hosts: [web-2]", 1)
	probetest.Put(t, c.dir+"/manifest.yaml", moved+"# A comment changes no role.\n")
	probetest.Put(t, c.fleetDir("web-1")+"/roles/web/.claude/settings.json", "{}")
	c.play(t, "web-1 0/0", "sync.yml", "--check", "--limit=web-1")
	out := c.play(t, "build-1 0/0, web-1 0/0", "sync.yml", "--limit=*-1", together)
	wantText(t, out, `"name": "web"`, `"locked": false`)

	remove(t, c.dir+"/manifest.yaml")
	log := c.run(t, probetest.Program(t, "fleet"), "log", "--from", "gathered")
	wantText(t, log, "{{ build-1 }}", "{{ build-2 }}", "{{ web-1 }}", "Bash(later)")
	if strings.Count(log, "\n") != 4 {
		t.Errorf("want four records:\n%s", log)
	}
}

func TestFailureLetsTheRestOfItsBatchFinish(t *testing.T) {
	t.Parallel()
	c := newControl(t)
	probetest.Put(t, c.hosts+"/build-1/bin", "a file where a folder is wanted")
	c.play(t, "build-1 0/1, build-2 1/0, web-1 0/0", "sync.yml", "--extra-vars=fleet_batches=2")
	if next := must(os.ReadDir(c.hosts + "/web-1")); len(next) > 0 {
		t.Errorf("the next batch was reached: %v", next)
	}
}

func TestPreviewUsesTheHookThatTheManifestNames(t *testing.T) {
	t.Parallel()
	c := newControl(t)
	probetest.Put(t, c.dir+"/manifest.yaml", "options: {hook: /elsewhere/fleet-hook}\nroles: [{name: a}]\n")
	out := c.play(t, "web-1 1/0", "sync.yml", "--check", "--limit=web-1")
	wantText(t, out, "the hook /elsewhere/fleet-hook is missing")
}

func TestRolloutStopsAtAFailure(t *testing.T) {
	t.Parallel()
	c := newControl(t)

	probetest.Put(t, c.dir+"/manifest.yaml", manifest+"  - {name: new, alow: []}\n")
	c.leavesHostsAlone(t, func() { wantText(t, c.play(t, "build-1 0/1", "sync.yml"), "unknown key") })

	probetest.Put(t, c.dir+"/manifest.yaml", manifest)
	probetest.Put(t, c.fleetDir("build-1")+"/roles/builder/.claude/settings.json", "not JSON")
	wantText(t, c.play(t, "build-1 0/1", "sync.yml", "--diff"), "not synced: builder")
	c.refuse(t, c.fleetDir("build-1")+"/roles/everywhere", "the sound role was locked all the same")
	if next := must(os.ReadDir(c.hosts + "/build-2")); len(next) > 0 {
		t.Errorf("the next batch was reached: %v", next)
	}
}

func TestTeamsAreRolledOutAndRolesStoppedEverywhere(t *testing.T) {
	t.Parallel()
	c := newControl(t)
	const (
		two  = "--limit=build-*"
		docs = "--extra-vars=fleet_roles=do*,docs"
	)
	probetest.Put(t, c.dir+"/manifest.yaml", "include: [teams/*.yaml]\n")
	probetest.Put(t, c.dir+"/teams/a.yaml", "roles: [{name: docs, skills: [fleet/it's shared/notes]}]\n")
	skill := c.dir + "/fleet/it's shared/notes"
	probetest.Put(t, skill+"/SKILL.md", "---\nname: notes\ndescription: Take {{ notes }}.\n---\nRun take.sh.\n")
	c.run(t, "chmod", "755", probetest.Put(t, skill+"/take.sh", "#!/bin/sh\necho taken\n"))
	probetest.Put(t, c.fleetDir("build-1")+"/fleet/it's shared/notes/deleted.md", "An older rollout left this.\n")
	probetest.Put(t, c.dir+"/teams/b.yaml", "roles: [{name: b, alow: []}]\n")
	wantText(t, c.play(t, "build-1 1/1, build-2 1/1", "sync.yml", two), "teams/b.yaml:1")
	for _, host := range []string{"build-1", "build-2"} {
		remove(t, c.fleetDir(host)+"/teams/b.yaml")
		installed := c.fleetDir(host) + "/roles/docs/.claude/skills/notes"
		wantText(t, c.run(t, installed+"/take.sh"), "taken")
		if got := c.run(t, "ls", installed); got != "SKILL.md\ntake.sh\n" {
			t.Errorf("on %s the skill holds %q", host, got)
		}
	}

	// The preview must read the team files and the sources that are about to be installed.
	remove(t, c.dir+"/teams/b.yaml")
	probetest.Put(t, c.dir+"/teams/style.md", "Write plainly.\n")
	const changed = "roles: [{name: docs, allow: [Bash(make html)], instructions: [teams/style.md]}]\n"
	probetest.Put(t, c.dir+"/teams/a.yaml", changed)
	wantText(t, c.play(t, "build-1 1/0", "sync.yml", "--check", "--limit=build-1"), "Bash(make html)", "style.txt")

	out := c.play(t, "build-1 0/1", "stop.yml", "--limit=build-1", "--extra-vars=fleet_roles=docs b")
	wantText(t, out, "ignored: b")

	// Ansible takes a host for unreachable when ssh exits 255.
	ssh := probetest.Put(t, c.dir+"/ssh", "#!/bin/sh\nexit 255\n")
	probetest.Put(t, c.dir+"/host_vars/web-1.yml", "{ansible_connection: ssh, ansible_ssh_executable: '"+ssh+"'}\n")
	out, err := c.tryPlaybook(t, "stop.yml", docs, `--extra-vars={"fleet_message": "It's $HOME"}`)
	wantText(t, out, "not reached: web-1; failed: none")
	if err == nil {
		t.Error("the playbook passed with a host that it did not reach")
	}
	history := c.run(t, c.hosts+"/build-2/bin/fleet", "history", "docs", "-f", c.fleetDir("build-2")+"/manifest.yaml")
	wantText(t, history, "It's $HOME")
	wantText(t, c.play(t, "build-1 0/1, build-2 0/0", "status.yml", two), "STOPPED", "failed: build-1, build-2")
	c.play(t, "build-1 1/0, build-2 1/0", "resume.yml", two, docs)
	wantText(t, c.play(t, "build-1 0/0, build-2 0/0", "status.yml", two), "in sync")
}
