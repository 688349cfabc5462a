package shell

import (
	"path"
	"strings"
)

// Access is what a command does to a file.
type Access uint8

// The kinds of access.
const (
	noAccess Access = iota
	// Reads is a read, by a program or by the shell.
	Reads
	// Changes is a write by a program such as rm. In a working directory the program's allow is enough.
	Changes
	// RedirectsTo is a write by the shell, which needs an Edit allow anywhere.
	RedirectsTo
)

// File is a path that a command line names, and that a build checks.
type File struct {
	// Program is the program that is given the path, or "" for a redirection.
	Program string
	Access  Access
	Word    Word
	// Path is absolute. For a glob that is read it is the folder before the first wildcard.
	Path string
	// Dir is the folder that the command runs in.
	Dir string
	// BeforeCd is where a relative path leads from the folder before a cd, or "" if there was no cd.
	// A build may check that path too.
	BeforeCd string
	// CdMayFail is set if an earlier cd may not have gone where it seems to, so that the path may be BeforeCd.
	CdMayFail bool
	// Unsure is set if a build may not take the word for a path.
	Unsure bool
}

// AbsFunc returns the absolute path of a file that is named in the folder dir.
type AbsFunc func(dir, file string) string

// position is the current folder at some point of a line.
type position struct {
	start, dir string
	// cdMayFail is set if the last cd may not have led to dir.
	cdMayFail bool
	// buildsDiffer is set if only one build allows for that.
	buildsDiffer bool
}

// Files returns the paths that the line names, following its cd commands from the folder start.
func (l *Line) Files(start string, abs AbsFunc) []File {
	var files []File
	at := position{start: start, dir: start}
	for i, c := range l.Commands {
		named := append(operandsOf(c), c.redirects...)
		for _, file := range named {
			files = append(files, at.locate(file, abs))
		}
		if len(named) == 0 || named[0].Program != "cd" {
			continue
		}
		target := named[0].Name()
		if abs(at.dir, target) == at.dir {
			continue
		}
		// The shell may look a bare name up in CDPATH.
		isPlain := i == 0 && (path.IsAbs(target) || strings.HasPrefix(target, "./"))
		at.dir = abs(at.dir, target)
		at.cdMayFail = !isPlain || l.Branches
		// Only one build minds a command that would also run if the cd failed.
		at.buildsDiffer = isPlain && l.Branches
	}
	return files
}

// locate returns file with its paths filled in.
func (at position) locate(file File, abs AbsFunc) File {
	name := file.Name()
	file.Path = abs(at.dir, name)
	file.Dir = at.dir
	isRelative := !path.IsAbs(name) && name != "~" && !strings.HasPrefix(name, "~/")
	if at.dir != at.start && isRelative {
		file.BeforeCd = abs(at.start, name)
		file.CdMayFail = at.cdMayFail
		file.Unsure = file.Unsure || at.buildsDiffer
	}
	return file
}

// IsRedirection reports whether the shell opens the file, and not a program.
func (f File) IsRedirection() bool { return f.Program == "" }

// WritesAfterCd reports whether the file is written by a relative path after a cd.
func (f File) WritesAfterCd() bool { return f.BeforeCd != "" && f.Access != Reads }

// Name returns the path that a build checks for the word. It may be relative, or start with ~.
func (f File) Name() string {
	name := f.Word.Value
	if rest, ok := strings.CutPrefix(name, "$HOME"); ok && f.Word.Computed {
		name = "~" + rest
	}
	if i := strings.IndexAny(name, "*?["); i >= 0 && f.Access == Reads {
		return path.Dir(name[:i] + "x")
	}
	return name
}
