package denylog

import (
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// A log with no lines means a quiet role only if every refusal could have reached it.
// This file finds the reasons to doubt that.

var errArchive = diag.Errorf("it is compressed or an archive").Hintf("unpack it, for instance with gunzip or tar")

func isArchive(path string) bool {
	return slices.Contains([]string{".gz", ".tgz", ".tar", ".zip", ".zst", ".xz", ".bz2"}, filepath.Ext(path))
}

// noteOtherFile looks at a file that lies among logs and is none.
func (l *Logs) noteOtherFile(path string, entry fs.DirEntry) {
	info, err := entry.Info()
	switch {
	case err != nil || info.ModTime().Before(l.filter.Since):
	case isArchive(path):
		l.Gaps.Add(diag.Pos{File: path}, "not read: %w", errArchive)
	case strings.HasSuffix(path, ".jsonl"+hook.LostSuffix):
		last := info.ModTime().UTC().Format(time.RFC3339)
		l.Gaps.Add(diag.Pos{File: path}, "a refusal could not be logged, the last time at %s", last).
			Hintf("the disk was full, or the log could not be written; mend that, and remove this file")
	}
}

func (l *Logs) noteFullDisk(dir string) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return
	}
	// A file system with no limit gives zero for its size too.
	outOfBlocks := disk.Blocks > 0 && disk.Bavail == 0
	outOfInodes := disk.Files > 0 && disk.Ffree == 0
	if outOfBlocks || outOfInodes {
		l.Gaps.Add(diag.Pos{File: dir}, "the disk is full, so refusals may go unlogged").Hintf("free some room")
	}
}

// HookGaps names the wanted roles whose synced hook cannot write to the logs of dir:
// it logs elsewhere, as after a move of the fleet, or its program has gone.
func HookGaps(dir state.Dir, synced []hookcmd.Hook, filter Filter) diag.List {
	elsewhere := map[string][]string{}
	missing := map[string][]string{}
	installed := map[string]bool{}
	for _, h := range synced {
		if _, known := installed[h.Program]; !known {
			_, err := exec.LookPath(h.Program)
			installed[h.Program] = err == nil
		}
		switch logs := filepath.Dir(filepath.Dir(h.Log)); {
		case !manifest.Matches(filter.Roles, h.Role):
		case logs != dir.Logs() && !realpath.Same(logs, dir.Logs()):
			elsewhere[logs] = append(elsewhere[logs], h.Role)
		case !installed[h.Program]:
			missing[h.Program] = append(missing[h.Program], h.Role)
		}
	}
	var gaps diag.List
	for _, logs := range slices.Sorted(maps.Keys(elsewhere)) {
		roles := diag.Count(len(elsewhere[logs]), "role")
		gaps.Add(diag.Pos{}, "the refusals of %s go to %s, where the last sync sent them", roles, logs).
			Hintf("fleet sync sends them here, and fleet log --from reads that folder")
	}
	for _, program := range slices.Sorted(maps.Keys(missing)) {
		roles := diag.Count(len(missing[program]), "role")
		gaps.Add(diag.Pos{}, "the hook %s is missing, so the refusals of %s are not logged", program, roles).
			Hintf(hookcmd.InstallHint)
	}
	return gaps
}
