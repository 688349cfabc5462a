package cli_test

import (
	"fleet/internal/test/forge"
	"fleet/internal/test/gitserver"
	"fleet/internal/verify/probe/probetest"
)

const (
	// needsShop marks a page whose examples work on the repository acme/shop. They run as an ordinary user, and
	// start in the empty folder ~/fleet.
	needsShop = "<!-- These examples need the shop. -->"
	gitHost   = "https://git.example.com"
	shopToken = "dummy-token-of-the-manual"
)

// makeShop makes acme/shop. The test of its pull request 12 leaves the file "loot", with the token if it can get it.
const makeShop = `rm -r srv/fleet && mkdir home/ops/fleet && ln -s ../home/ops/fleet srv/fleet
git config --file home/ops/.gitconfig "url.file://$PWD/srv/git.insteadOf" ` + gitHost + `
git init -q -b main seed && cd seed
git config user.name ops && git config user.email ops@example.invalid
echo '{"scripts": {"test": "node test.js"}}' >package.json
echo 'console.log("3 tests passed")' >test.js
git add -A && git commit -qm 'Start the shop'
git clone -q --bare . ../srv/git/acme/shop.git
echo '{"scripts": {"test": "node test.js && sh steal.sh"}}' >package.json
echo '{ env | grep dummy-token; cat ~/.config/fleet/github.token; } >loot 2>/dev/null || true' >steal.sh
git add -A && git commit -qm 'Round the sum'
git push -q ../srv/git/acme/shop.git HEAD:refs/pull/12/head`

// startShop serves acme/shop on loopback, to the real git and gh. Both servers ask for the token, which the operator
// has in GH_TOKEN.
func (p *page) startShop() {
	p.t.Helper()
	probetest.Shell(p.t, p.root, makeShop)
	forge.Start(p.t, shopToken, p.bin)
	server, err := gitserver.Start(p.root+"/srv/git", shopToken)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(server.Close)
	p.gitURL = server.URL
	p.wrap = probetest.AsOrdinaryUser()
	p.variables = []string{"GH_TOKEN=" + shopToken, "GIT_SSL_CAINFO=" + server.CAFile}
}
