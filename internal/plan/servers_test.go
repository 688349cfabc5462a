package plan_test

import (
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
)

const (
	roleWithServer = "roles: [{name: a, dir: a, servers: {tracker: {command: [/bin/first]}}}]"
	usersServers   = `{"mcpServers": {"own": {"command": "/bin/own"}}}`
)

func serversOf(f *plantest.Fleet) string { return f.Snapshot("a")[settings.ServersFile].Text }

func TestAHeldBackServerKeepsItsApprovedEntryOrNone(t *testing.T) {
	f := plantest.New(t, roleWithServer)
	f.Sync()
	f.Write(manifest.FileName, strings.Replace(roleWithServer, "first", "second", 1))
	f.Apply(f.Plan(plan.Sync{NoWiden: true}))
	if got := serversOf(f); !strings.Contains(got, "/bin/first") {
		t.Errorf("the approved entry is gone from %s", got)
	}
	f.Write("a/"+settings.ServersFile, strings.Replace(serversOf(f), "first", "edited", 1))
	f.Apply(f.Plan(plan.Sync{NoWiden: true}))
	if got := serversOf(f); strings.Contains(got, "/bin/") {
		t.Errorf("the role keeps an entry that nobody approved: %s", got)
	}
}

func TestRollingBackToAnotherServerWidens(t *testing.T) {
	f := plantest.New(t, roleWithServer)
	f.Sync()
	f.Write(manifest.FileName, strings.Replace(roleWithServer, "first", "second", 1))
	f.Sync()
	changes := f.PlanRollback(false).Roles[0].Changes
	if len(changes) != 1 || changes[0].Kind != change.Server || changes[0].Effect != change.Widens {
		t.Errorf("the rollback has the changes %+v", changes)
	}
}

func TestUnlockingLeavesTheUsersOwnServers(t *testing.T) {
	f := plantest.New(t, roleWithServer)
	f.Write("a/"+settings.ServersFile, usersServers)
	f.Sync()
	f.Write(manifest.FileName, otherRole)
	f.Apply(plan.Forget(f.Plan(plan.Sync{}).Removed, f.Record(), true))
	if got := serversOf(f); !strings.Contains(got, "/bin/own") || strings.Contains(got, "tracker") {
		t.Errorf("the role is left with %s", got)
	}
}

func TestARunGetsOnlyServersThatAreAsTheyWereSynced(t *testing.T) {
	f := plantest.New(t, roleWithServer)
	f.Write("a/"+settings.ServersFile, usersServers)
	f.Sync()
	dir := f.Manifest().Roles[0].Dir
	servers, err := plan.SyncedServers(dir, f.Record().Extras(dir))
	if err != nil || len(servers) != 1 || servers[0].Name != "tracker" {
		t.Errorf("got %+v and the error %v", servers, err)
	}
	f.Write("a/"+settings.ServersFile, strings.Replace(serversOf(f), "first", "edited", 1))
	if _, err := plan.SyncedServers(dir, f.Record().Extras(dir)); err == nil {
		t.Error("an edited entry gives no error")
	}
}
