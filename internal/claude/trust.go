package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/system/safefile"
)

// Trust marks projects, as [Project] gives them, trusted in the user's state.
// Every other byte of the file stays, and so do its mode and its owner.
func (u User) Trust(ctx context.Context, projects []string) error {
	place := safefile.Place{Dir: filepath.Dir(u.StatePath()), Name: filepath.Base(u.StatePath()), Follow: u.IsSelf()}
	if err := safefile.MakeDir(place.Dir, 0o700, &u.Owner); err != nil {
		return err
	}
	unlock, err := lockState(ctx, place)
	if err != nil {
		return err
	}
	defer unlock()

	old, err := place.Read(maxFileSize)
	if err != nil {
		return err
	}
	data, err := withTrust(place.Path(), old.Data, projects)
	if err != nil {
		return err
	}
	updated := safefile.Content{Exists: true, Data: data}
	return place.Swap(old.Content, updated, safefile.Fresh{Mode: 0o600, Owner: &u.Owner})
}

func withTrust(name string, old []byte, projects []string) ([]byte, error) {
	const repair = "start claude once, which repairs its own file; fleet has changed nothing"
	text := bytes.TrimPrefix(old, []byte(byteOrderMark))
	doc, err := jsonedit.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if len(doc.Repairs) > 0 {
		return nil, diag.At(diag.Pos{File: name}, "is not plain JSON").Hintf(repair)
	}
	for _, project := range projects {
		path := []string{"projects", project, "hasTrustDialogAccepted"}
		for depth := range path {
			if node := doc.Root().Get(path[:depth]...); node.Exists() && node.Kind() != jsonedit.Object {
				return nil, diag.At(node.Pos(), "should be an object").Hintf(repair)
			}
		}
		doc.Root().Set(path, json.RawMessage("true"))
	}
	edited, err := doc.Bytes()
	return append(bytes.Clone(old[:len(old)-len(text)]), edited...), err
}

// lockState takes the lock that Claude Code holds while it rewrites its state: a
// folder beside the file. Otherwise a running agent could undo the change.
func lockState(ctx context.Context, place safefile.Place) (unlock func(), err error) {
	const timeout = 10 * time.Second
	root, err := safefile.OpenDir(place.Dir)
	if err != nil {
		return nil, err
	}
	name := place.Name + ".lock"
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, diag.Errorf("%s is locked", place.Path()).
		Hintf("try again; if no Claude Code is running, remove the folder %s.lock", place.Path()))
	defer cancel()
	for err = root.Mkdir(name, os.ModePerm); errors.Is(err, fs.ErrExist); {
		select {
		case <-time.After(20 * time.Millisecond):
			err = root.Mkdir(name, os.ModePerm)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		_ = root.Close()
		return nil, err
	}
	return func() {
		_ = root.Remove(name) // Claude Code breaks a lock that has gone stale.
		_ = root.Close()
	}, nil
}
