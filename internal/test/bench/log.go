package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/hook"
	"fleet/internal/state"
)

const logRecords = 1_000_000

func (b *bench) log() {
	b.summarizeLog("200 commands a role", 200)
	b.summarizeLog("all different", logRecords)
}

func (b *bench) summarizeLog(measure string, commands int) {
	f := b.newFleet("log", 40)
	files := f.writeLogs(commands)
	results := inTurn(3, nil, f.prints(fmt.Sprint(logRecords), "log", "--summary"), b.jq(".role", files))
	b.ratio("Sum up a million log records, "+measure, results[0], results[1], "`jq -c .role`", 1)
	b.memory("The same, peak memory", 100, results[0])
}

// writeLogs streams the records out, since a child's peak memory is never reported as less than its parent's.
func (f fleet) writeLogs(commands int) (files []string) {
	start := time.Now().UTC().Add(-logRecords * time.Second)
	for role := range f.roles {
		path := state.Dir(filepath.Join(f.root, ".fleet")).LogFile(roleName(role))
		file, err := os.Create(path)
		must(err)
		out := bufio.NewWriter(file)
		encoder := json.NewEncoder(out)
		for i := role; i < logRecords; i += f.roles {
			commandOfRole := (i / f.roles) % commands
			must(encoder.Encode(hook.Record{
				Time:    start.Add(time.Duration(i) * time.Second).Format(time.RFC3339Nano),
				Host:    "build-1",
				Role:    roleName(role),
				Event:   hook.PostToolBatch,
				Tool:    "Bash",
				Input:   fmt.Sprint("gh issue view ", commandOfRole*f.roles+role),
				Reason:  hook.Unlisted,
				Mode:    "dontAsk",
				Session: "6f1c2b9e-3d4a-4e5f-8a7b-0c1d2e3f4a5b",
				Cwd:     "/srv/fleet/roles/" + roleName(role),
			}))
		}
		must(errors.Join(out.Flush(), file.Close()))
		files = append(files, path)
	}
	return files
}
