package runs

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

const (
	// maxReason is how many bytes of a request's reason fit into a file's name.
	maxReason = 128
	// revokedReason says why a sync ends a run.
	revokedReason = "the role has lost something that the run started with"
)

// ErrNotRunning means that the role has no live run with the ID.
var ErrNotRunning = errors.New("no such run is going on")

// requestSuffix returns what a request adds to the name of a run's file. The name holds the whole request, so
// that making one needs no room on the disk.
func requestSuffix(ending Ending) string {
	reason := ending.Reason[:min(len(ending.Reason), maxReason)]
	return "." + string(ending.Outcome) + "." + base64.RawURLEncoding.EncodeToString([]byte(reason))
}

// parseRequest undoes [requestSuffix]. Whatever else a file was renamed to counts as a revocation.
func parseRequest(name string) Ending {
	_, suffix, _ := strings.Cut(name, fileSuffix+".")
	outcome, encoded, _ := strings.Cut(suffix, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded) // The run ends even without a reason.
	reason := strings.ToValidUTF8(string(decoded), "")
	if Outcome(outcome) == Stopped || Outcome(outcome) == Limit {
		return Ending{Outcome: Outcome(outcome), Reason: reason}
	}
	return Ending{Outcome: Revoked, Reason: cmp.Or(reason, revokedReason)}
}

// requestName returns the name that a request has given to a run's file.
func (f Folder) requestName(id string) (name string, found bool) {
	names, _ := f.names(liveFolder) // What cannot be listed is not found.
	for _, name := range names {
		if strings.HasPrefix(name, id+fileSuffix+".") {
			return name, true
		}
	}
	return "", false
}

// RequestEnd asks one run to end. It returns [ErrNotRunning] if the role has no such live run.
func (f Folder) RequestEnd(id string, ending Ending) error {
	alive, err := f.requestEndOf(ending, func(file liveFile) bool { return file.id == id })
	if err == nil && alive == 0 {
		return ErrNotRunning
	}
	return err
}

// RequestEndOfAll asks each of the role's runs to end, and returns how many are alive.
func (f Folder) RequestEndOfAll(ending Ending) (alive int, err error) {
	return f.requestEndOf(ending, func(liveFile) bool { return true })
}

// requestEndOf renames the chosen files, and returns how many of their runs are alive. A run's first request stands.
// It moves each entry itself, even if that is a symlink, and writes to no file.
func (f Folder) requestEndOf(ending Ending, chosen func(liveFile) bool) (alive int, err error) {
	files, err := f.liveFiles()
	for _, file := range files {
		if !chosen(file) {
			continue
		}
		if file.alive {
			alive++
		}
		if file.wasAskedToEnd() {
			continue
		}
		name := liveFolder + "/" + file.name
		failure := f.inLogs(func(root *os.Root) error { return root.Rename(name, name+requestSuffix(ending)) })
		// The run may have finished meanwhile.
		if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return alive, err
}

// needsRevoking reports whether the run has not been asked to end, and either cannot be read
// or holds something which the policy and the extras no longer give.
func (l liveFile) needsRevoking(now policy.Policy, synced state.Extras) bool {
	if l.wasAskedToEnd() {
		return false
	}
	if l.run == nil || change.Withdraws(l.run.Pinned, now) {
		return true
	}
	grants := synced.Grants()
	isLost := func(grant string) bool { return !slices.Contains(grants, grant) }
	isInherited := func(secret policy.Secret) bool { return slices.Contains(l.run.Variables, secret.Env) }
	return slices.ContainsFunc(l.run.Grants, isLost) || slices.ContainsFunc(synced.Run.Secrets, isInherited)
}

// CountOutdated returns how many live runs [Folder.Revoke] would end.
func (f Folder) CountOutdated(now policy.Policy, synced state.Extras) (count int, err error) {
	files, err := f.liveFiles()
	for _, file := range files {
		if file.alive && file.needsRevoking(now, synced) {
			count++
		}
	}
	return count, err
}

// Revoke ends each run that holds something which the policy and the extras no longer give, and each
// that cannot be read. It returns how many of those are alive.
func (f Folder) Revoke(now policy.Policy, synced state.Extras) (ended int, err error) {
	ending := Ending{Outcome: Revoked, Reason: revokedReason}
	return f.requestEndOf(ending, func(file liveFile) bool { return file.needsRevoking(now, synced) })
}
