package runs

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"fleet/internal/jsonedit"
)

const (
	// actionsSuffix ends the name of the file that lists a run's calls of actions until the run has its record.
	actionsSuffix = ".actions"
	// keySuffix ends the name of the file that holds the key to a run's actions.
	keySuffix = ".key"
	// scratchSuffix ends the name of [Live.ActionsFolder].
	scratchSuffix = ".scratch"
	// MaxActions and maxActionName keep a record below maxRecordSize.
	MaxActions    = 2000
	maxActionName = 64
)

// KeyFile returns the file that holds the key to the actions of the run with an ID.
func (f Folder) KeyFile(id string) string { return f.place(recordsFolder, id+keySuffix).Path() }

// ActionsFolder returns a folder in which the run's actions may keep files. It goes away with the run.
func (l *Live) ActionsFolder() string {
	return l.folder.place(recordsFolder, l.run.ID+scratchSuffix).Path()
}

// WriteKey writes the run's [Folder.KeyFile], which goes away with the run.
func (l *Live) WriteKey(key string) error {
	return l.folder.place(recordsFolder, l.run.ID+keySuffix).Write([]byte(key), 0o600)
}

// BeginAction adds a call to the run's record. It stands as not OK until end says otherwise, so a run that is lost
// shows the call that it was making. The only error is that the run has made [MaxActions] calls.
func (l *Live) BeginAction(name string) (end func(ok bool), err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	index := len(l.actions)
	if index >= MaxActions {
		return nil, fmt.Errorf("a run may call actions %d times at most", MaxActions)
	}
	name = strings.ToValidUTF8(name[:min(len(name), maxActionName)], "")
	l.actions = append(l.actions, Action{Name: name})
	l.saveActions()
	return func(ok bool) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.actions[index].OK = ok
		l.saveActions()
	}, nil
}

func (l *Live) actionsSoFar() []Action {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return append([]Action{}, l.actions...)
}

// saveActions shows other processes the calls so far. The caller holds the mutex.
func (l *Live) saveActions() {
	// The record is written from memory, so a full disk need not keep an agent's work from leaving.
	_ = l.folder.place(recordsFolder, l.run.ID+actionsSuffix).Write(jsonedit.Encode(l.actions), 0o600)
}

// savedActions returns the calls of a run that has no record yet.
func (f Folder) savedActions(id string) []Action {
	saved, _ := f.place(recordsFolder, id+actionsSuffix).Read(maxRecordSize) // Most runs have no such file.
	var actions []Action
	if json.Unmarshal(saved.Data, &actions) != nil || actions == nil {
		return []Action{}
	}
	return actions
}

// removeActionFiles deletes what a run that is over kept for its actions.
func (f Folder) removeActionFiles(id string) {
	f.remove(recordsFolder, id+keySuffix)
	f.remove(recordsFolder, id+actionsSuffix)
	// What stays does not change how the run went.
	_ = f.inLogs(func(root *os.Root) error { return root.RemoveAll(recordsFolder + "/" + id + scratchSuffix) })
}
