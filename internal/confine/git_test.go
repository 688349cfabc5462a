package confine_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
)

// siteOf returns the site of the only role of a fleet in /fleet.
func siteOf(dir string) confine.Site {
	role := &policy.Role{Name: "a", Dir: dir}
	return confine.NewFleet(confine.Layout{
		Manifest:  "/fleet/manifest.yaml",
		StateDir:  "/fleet/.fleet",
		GitFolder: "/fleet/.fleet/git",
		Hook:      "/bin/hook",
		Roles:     []*policy.Role{role},
	}).Site(role)
}

// confinedWith returns a confined policy whose list under key holds the values.
func confinedWith(key policy.ConfineKey, values ...string) policy.Policy {
	p := policy.Policy{Confine: &policy.Confinement{}}
	for _, value := range values {
		p.Confine.Items = append(p.Confine.Items, policy.ConfineItem{Key: key, Value: value})
	}
	return p
}

func confinedDenying(denies ...string) policy.Policy {
	return policy.Policy{Confine: &policy.Confinement{}, Deny: rule.ParseAll(denies...)}
}

func TestARepositorysIgnoresAreCopiedOnlyIfCommandsCouldReadThem(t *testing.T) {
	t.Parallel()
	top := scratch(t, "home/clone/.git/HEAD", "home/clone/.env", "home/ignores", "ignores")
	symlink(t, top+"/home/ignores", top+"/link")
	workspace := confine.Workspace{Dir: top + "/home/clone", Home: top + "/home"}
	for _, row := range []struct {
		file     string
		policy   policy.Policy
		wantCopy bool
	}{
		{file: "/ignores", policy: confinedPolicy, wantCopy: true},
		{file: "/ignores", policy: confinedWith(policy.ConfineHide, top+"/ignores")},
		{file: "/link", policy: confinedPolicy},
		{file: "/home/ignores", policy: confinedPolicy},
		{file: "/home/ignores", policy: confinedWith(policy.ConfineRead, "~/ignores"), wantCopy: true},
		{file: "/home/clone/.env", policy: confinedPolicy, wantCopy: true},
		{file: "/home/clone/.env", policy: confinedDenying("Read(.env)")},
	} {
		protections := git.Protections{Files: []string{top + row.file}, Ignores: "theirs"}
		user := git.UserConfig{Ignores: "mine"}
		ignores, err := workspace.KeepGitProtections(row.policy, siteOf(workspace.Dir), user, protections)
		if copied := ignores == "mine\ntheirs"; copied != row.wantCopy || (err == nil) != row.wantCopy {
			t.Errorf("%s under %+v: got %q, %v", row.file, row.policy.Confine, ignores, err)
		}
	}
}

func TestTheUsersHooksAreShownUnlessThatOpensWhatIsClosed(t *testing.T) {
	t.Parallel()
	home := scratch(t)
	workspace := confine.Workspace{Dir: "/work", Home: home}
	protections := git.Protections{UserPaths: []string{home + "/hooks", home, home + "/denied/hooks"}}
	shown := workspace.ShowGitProtections(confinedDenying("Read(~/denied/**)"), siteOf("/work"), protections)
	if want := []string{home + "/hooks"}; !slices.Equal(shown.Readable, want) {
		t.Errorf("readable are %q, want %q", shown.Readable, want)
	}
}

func TestTheCopyOfGitsConfigurationHasNoCredentials(t *testing.T) {
	t.Parallel()
	top := scratch(t, "clone/.git/HEAD", "clone/.bashrc")
	workspace := confine.Workspace{Dir: top + "/clone", Home: top + "/home"}
	user := git.UserConfig{
		Files: []string{top + "/home/.gitconfig"},
		Global: []git.Setting{
			{Key: "user.name", Value: "Tester"},
			{Key: "core.hookspath", Value: "~/hooks"},
			{Key: "http.extraheader", Value: "Authorization: dummy"},
			{Key: "url.https://u:dummy@example.invalid/.insteadof", Value: "x"},
			{Key: "url.https://dummy@example.invalid/.insteadof", Value: "y"},
			{Key: "alias.up", Value: "!deploy dummy"},
		},
	}
	site := siteOf(workspace.Dir)
	files := site.GitFiles(confinedPolicy, workspace, user, []string{top + "/clone/key"}, &git.Roots{})
	if !strings.Contains(files.Config, "Tester") || strings.Contains(files.Config, "dummy") {
		t.Errorf("the copy is:\n%s", files.Config)
	}
	ignores := strings.Fields(files.Ignore)
	isIgnored := func(pattern string) bool { return slices.Contains(ignores, pattern) }
	if !isIgnored("/key") || !isIgnored("/.zshrc") || isIgnored("/.bashrc") {
		t.Errorf("the ignores are %q", ignores)
	}

	denied := site.GitFiles(confinedDenying("Read(~/.gitconfig)"), workspace, user, nil, &git.Roots{}).Config
	if strings.Contains(denied, "Tester") || !strings.Contains(denied, top+"/home/hooks") {
		t.Errorf("the copy of a denied file is:\n%s", denied)
	}
}

func TestALaunchersGitSettingsArePassedOnWithoutCredentials(t *testing.T) {
	t.Parallel()
	env, withheld := siteOf("/work").GitEnv(confinedPolicy, []git.Setting{
		{Key: "core.excludesfile", Value: "/theirs"},
		{Key: "http.extraheader", Value: "Authorization: dummy"},
		{Key: "user.name", Value: "Tester"},
	})
	if withheld != 1 || env["GIT_CONFIG_COUNT"] != "2" || env["GIT_CONFIG_VALUE_1"] != "Tester" {
		t.Errorf("got %v, with %d withheld", env, withheld)
	}
}

func TestGitSkipsOnlyWhatStaysHiddenInTheRepository(t *testing.T) {
	t.Parallel()
	repo := git.Repository{Top: "/home/u/shop", GitDir: "/home/u/shop/.git", CommonDir: "/home/u/shop/.git"}
	workspace := confine.Workspace{Dir: repo.Top, Home: "/home/u", Repository: repo}
	for deny, want := range map[string]string{
		"Read(.env)":         "/**/.env",
		"Read(/keys/**)":     "/keys/**",
		"Read(~/**/*.pem)":   "/**/*.pem",
		"Read(//**/*.pem)":   "/**/*.pem",
		"Read(~/.ssh/**)":    "",
		"Read(~/**)":         "",
		"Read(/**)":          "",
		"Read(/reopened/**)": "",
		"Read(*.txt)":        "",
		"Read(!.env)":        "",
		"Read":               "",
		"Edit(.env)":         "",
	} {
		p := confinedWith(policy.ConfineRead, "reopened/a.txt")
		p.Deny = rule.ParseAll(deny)
		if got := strings.Join(workspace.HiddenInRepository(p).Ignores(), " "); got != want {
			t.Errorf("%s gives %q, want %q", deny, got, want)
		}
	}
}

func TestCommandsSignCommitsOnlyIfTheyMayReachTheKey(t *testing.T) {
	t.Parallel()
	workspace := confine.Workspace{Dir: "/work", Home: "/home/u"}
	sockets := confinedWith(policy.ConfineUnixSockets, "true")
	socketsAndKeyring := confinedWith(policy.ConfineWrite, "~/.gnupg")
	socketsAndKeyring.Confine.Items = append(socketsAndKeyring.Confine.Items, sockets.Confine.Items...)
	for _, row := range []struct {
		key    string
		format string
		policy policy.Policy
		signs  bool
	}{
		{key: "0123ABCD", policy: confinedPolicy},
		{key: "~/.ssh/key", policy: confinedPolicy},
		{key: "~/.ssh/key", policy: confinedWith(policy.ConfineRead, "~/.ssh"), signs: true},
		{key: "/etc/key", policy: confinedPolicy, signs: true},
		{key: "/etc/key", policy: confinedWith(policy.ConfineHide, "/etc/key")},
		{key: "/etc/key", policy: confinedDenying("Read(//etc/**)")},
		{key: "~/.ssh/key.pub", format: "ssh", policy: confinedWith(policy.ConfineRead, "~/.ssh/key.pub")},
		{key: "~/.ssh/key.pub", format: "ssh", policy: sockets},
		{key: "key::ssh-ed25519 AAAA", format: "ssh", policy: sockets, signs: true},
		{key: "0123ABCD", policy: sockets},
		{key: "0123ABCD", policy: socketsAndKeyring, signs: true},
	} {
		user := git.UserConfig{Global: []git.Setting{
			{Key: "commit.gpgsign", Value: "true"},
			{Key: "user.signingkey", Value: row.key},
			{Key: "gpg.format", Value: row.format},
		}}
		config := siteOf("/work").GitFiles(row.policy, workspace, user, nil, &git.Roots{}).Config
		if strings.Contains(config, "gpgsign") != row.signs {
			t.Errorf("with %s and %+v, the copy is:\n%s", row.key, row.policy.Confine, config)
		}
	}
}
