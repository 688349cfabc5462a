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

const records = 1_000_000

func (b *bench) log() {
	for _, c := range []struct {
		measure  string
		commands int
	}{{"200 commands a role", 200}, {"all different", records}} {
		f := b.newFleet("log", 40)
		files := f.writeLogs(c.commands)
		r := inTurn(3, nil,
			func(int) float64 { return output(f.command(0, "log", "--summary"), fmt.Sprint(records)) },
			func(int) float64 { return run(b.command("jq", append([]string{"-c", ".role"}, files...)...)) })
		b.ratio("Sum up a million log records, "+c.measure, r[0], r[1], "`jq -c .role`", 1)
		b.memory("The same, peak memory", 100, r[0])
	}
}

// writeLogs streams them out, since a child's peak memory is never reported as less than its parent's.
func (f fleet) writeLogs(commands int) (files []string) {
	start := time.Now().UTC().Add(-records * time.Second)
	for role := range f.roles {
		path := state.Dir(filepath.Join(f.root, ".fleet")).LogFile(roleName(role))
		file, err := os.Create(path)
		must(err)
		out := bufio.NewWriter(file)
		enc := json.NewEncoder(out)
		for i := role; i < records; i += f.roles {
			must(enc.Encode(hook.Record{
				Time: start.Add(time.Duration(i) * time.Second).Format(time.RFC3339Nano), Host: "build-1", Role: roleName(role),
				Event: hook.PostToolBatch, Tool: "Bash", Input: fmt.Sprint("gh issue view ", i/f.roles%commands*f.roles+role), Reason: hook.Unlisted,
				Mode: "dontAsk", Session: "6f1c2b9e-3d4a-4e5f-8a7b-0c1d2e3f4a5b", Cwd: "/srv/fleet/roles/" + roleName(role),
			}))
		}
		must(errors.Join(out.Flush(), file.Close()))
		files = append(files, path)
	}
	return files
}
