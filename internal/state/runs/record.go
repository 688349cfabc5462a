package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"fleet/internal/jsonedit"
)

const (
	// MaxRecords is how many records a role keeps. Each new record deletes the oldest beyond that.
	MaxRecords = 1000
	// maxRecordSize is far above the size of any record.
	maxRecordSize = 1 << 20
)

// Outcome says how a run stands or how it ended.
type Outcome string

// The outcomes of a run.
const (
	// Running means that the run is alive.
	Running Outcome = "running"
	// Done means that Claude Code exited 0.
	Done Outcome = "done"
	// Failed means that Claude Code ended in any other way, and not because of fleet.
	Failed Outcome = "failed"
	// Limit means that the run reached one of its limits.
	Limit Outcome = "limit"
	// Stopped means that fleet stop ended the run.
	Stopped Outcome = "stopped"
	// Revoked means that the role lost something which the run held.
	Revoked Outcome = "revoked"
	// Lost means that fleet run went away without recording how the run ended.
	Lost Outcome = "lost"
)

// Ending is how a run ends, and why.
type Ending struct {
	Outcome Outcome
	Reason  string
}

// Record is what is kept of one run. It holds no prompt, argument or variable. Programs rely on every JSON field.
type Record struct {
	ID      string    `json:"id"`
	Role    string    `json:"role"`
	Dir     string    `json:"dir"`
	Build   string    `json:"build"`
	Started time.Time `json:"started"`
	// Ended and ExitCode are nil for a run that is running or lost.
	Ended    *time.Time `json:"ended"`
	Outcome  Outcome    `json:"outcome"`
	Reason   string     `json:"reason"`
	ExitCode *int       `json:"exit_code"`
	Usage
	Actions []Action `json:"actions"`

	// foundLost is when a lost run was recorded as that. It is zero until then.
	foundLost time.Time
}

// storedRecord is the content of a record's file.
type storedRecord struct {
	Record
	FoundLost time.Time `json:"found_lost,omitzero"`
}

// EndedBefore reports whether the run is known to have been over before a time.
// A lost run may have gone on until the next run of its role found it so.
func (r Record) EndedBefore(when time.Time) bool {
	if r.Ended != nil {
		return r.Ended.Before(when)
	}
	return !r.foundLost.IsZero() && r.foundLost.Before(when)
}

// LastSeen returns when the run ended or, if that is not known, when it started.
func (r Record) LastSeen() time.Time {
	if r.Ended != nil {
		return *r.Ended
	}
	return r.Started
}

// Usage is what a run did, by its transcripts and its role's log.
type Usage struct {
	// CostUSD is nil unless the build has reported it.
	CostUSD  *float64 `json:"cost_usd"`
	Calls    int      `json:"calls"`
	Refusals int      `json:"refusals"`
	// Session and Transcript are those of the run's last conversation, or empty if it had none.
	Session    string `json:"session"`
	Transcript string `json:"transcript"`
}

// Action is one call of an action. One that was refused, failed or has not ended is not OK.
type Action struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
}

func (f Folder) recordOf(id string, run *registration, outcome Outcome) Record {
	record := Record{
		ID:      id,
		Role:    f.role,
		Dir:     run.Dir,
		Build:   run.Build,
		Started: run.Started,
		Outcome: outcome,
		Actions: f.savedActions(id),
	}
	if outcome == Lost {
		record.Reason = "fleet run went away before it could record the run's end"
	}
	return record
}

func (f Folder) writeRecord(record Record) error {
	stored := storedRecord{Record: record, FoundLost: record.foundLost}
	return f.place(recordsFolder, record.ID+fileSuffix).Write(jsonedit.Encode(stored), 0o600)
}

// recordLost replaces the file of a run that is not alive with a record.
func (f Folder) recordLost(file liveFile) {
	if file.run == nil {
		return
	}
	// A run writes its record before it lets go of its lock, so a missing one will never come.
	_, err := os.Lstat(f.place(recordsFolder, file.id+fileSuffix).Path())
	if err != nil && file.mayBeLost() {
		record := f.recordOf(file.id, file.run, Lost)
		record.foundLost = time.Now().UTC()
		if f.writeRecord(record) != nil {
			return
		}
		// Records are ordered by the times of their files, and this run did not end just now.
		_ = f.inLogs(func(root *os.Root) error {
			return root.Chtimes(recordsFolder+"/"+file.id+fileSuffix, time.Time{}, file.run.Started)
		})
		f.removeActionFiles(file.id)
		f.prune(file.id)
	}
	// An earlier release's run may be alive in another container, and its hook ends it once its file is gone.
	if file.mayBeLost() || file.wasAskedToEnd() || time.Since(file.run.Started) > unlockedRunLifetime {
		f.remove(liveFolder, file.name)
	}
}

// unlockedRunLifetime is how long the file of a run that an earlier release started is kept once it looks dead.
const unlockedRunLifetime = 7 * 24 * time.Hour

// mayBeLost reports whether the run was to write a record, which the runs of earlier releases do not.
func (l liveFile) mayBeLost() bool { return l.run.Process == "" }

// readRecord returns a finished run's record. One that has been pruned meanwhile is not found.
func (f Folder) readRecord(id string) (record Record, found bool, err error) {
	place := f.place(recordsFolder, id+fileSuffix)
	content, err := place.Read(maxRecordSize)
	if err != nil || !content.Exists {
		return Record{}, false, err
	}
	var stored storedRecord
	if json.Unmarshal(content.Data, &stored) != nil || stored.Outcome == "" {
		return Record{}, false, fmt.Errorf("%s is not the record of a run", place.Path())
	}
	record = stored.Record
	record.foundLost = stored.FoundLost
	// The role's user writes the file, and may not speak for another run or role.
	record.ID = id
	record.Role = f.role
	if record.Actions == nil {
		record.Actions = []Action{}
	}
	return record, true, nil
}

func (f Folder) recordIDs() ([]string, error) {
	names, err := f.names(recordsFolder)
	var ids []string
	for _, name := range names {
		if id, found := strings.CutSuffix(name, fileSuffix); found && validID().MatchString(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Records returns each of the role's runs once, in no order. An error means that some may be missing.
// The usage of a run that is running or lost is empty.
func (f Folder) Records() ([]Record, error) {
	return f.records(func(ids []string) []string { return ids })
}

// Find returns the run with an ID, or nil.
func (f Folder) Find(id string) (*Record, error) {
	records, err := f.records(func(ids []string) []string {
		return slices.DeleteFunc(ids, func(other string) bool { return other != id })
	})
	if i := slices.IndexFunc(records, func(r Record) bool { return r.ID == id }); i >= 0 {
		return &records[i], nil
	}
	return nil, err
}

// LastOutcome returns the outcome of the run that was the last to end, or "" if none has ended.
func (f Folder) LastOutcome() Outcome {
	// The command that lists runs reports what cannot be read.
	records, _ := f.records(func(ids []string) []string { return f.newestFirst(ids)[:min(len(ids), 1)] })
	var last Outcome
	var lastSeen time.Time
	for _, record := range records {
		if record.Outcome != Running && record.LastSeen().After(lastSeen) {
			last = record.Outcome
			lastSeen = record.LastSeen()
		}
	}
	return last
}

// records returns the runs that have no record yet, and those of the others that choose returns.
func (f Folder) records(choose func(ids []string) []string) ([]Record, error) {
	// The live files are read first, so that a run which finishes meanwhile is found by its record.
	files, liveErr := f.liveFiles()
	byID := map[string]Record{}
	for _, file := range files {
		switch {
		case file.run == nil:
		case file.alive:
			byID[file.id] = f.recordOf(file.id, file.run, Running)
		case file.mayBeLost():
			byID[file.id] = f.recordOf(file.id, file.run, Lost)
		}
	}
	ids, err := f.recordIDs()
	for _, id := range ids {
		delete(byID, id)
	}
	for _, id := range choose(ids) {
		record, found, readErr := f.readRecord(id)
		if found {
			byID[id] = record
		}
		if err == nil {
			err = readErr
		}
	}
	return slices.Collect(maps.Values(byID)), errors.Join(liveErr, err)
}

// newestFirst sorts the IDs of records by when they were written.
func (f Folder) newestFirst(ids []string) []string {
	written := map[string]time.Time{}
	for _, id := range ids {
		if info, err := os.Lstat(f.place(recordsFolder, id+fileSuffix).Path()); err == nil {
			written[id] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids
}

// prune deletes the oldest records beyond [MaxRecords]. It keeps that of the run called latest, whatever the clock did.
func (f Folder) prune(latest string) {
	ids, _ := f.recordIDs() // Those that cannot be listed only stay longer.
	if len(ids) <= MaxRecords {
		return
	}
	others := slices.DeleteFunc(ids, func(id string) bool { return id == latest })
	for _, id := range f.newestFirst(others)[MaxRecords-1:] {
		f.remove(recordsFolder, id+transcriptsSuffix)
		f.remove(recordsFolder, id+fileSuffix)
	}
}
