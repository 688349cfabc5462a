package transcript

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
)

const (
	extension = ".jsonl"
	// maxFile keeps a sparse file, which costs its maker nothing, from holding fleet for hours.
	maxFile = 4 << 30
	// maxDepth is how many folders are entered below a path. Claude Code's own layout has five.
	maxDepth = 32
)

var (
	errNotRegular = errors.New("it is not a regular file or a folder")
	errLargeFile  = errors.New("it is over the limit of 4 GiB")
	errDeep       = errors.New("it lies more than 32 folders down")
)

// ReadPath reads the file at path, or the .jsonl files at any depth below it.
// The operator named path, so it may be a symlink, and it must be readable.
func (r *Reader) ReadPath(ctx context.Context, path string) error {
	target, err := filepath.Abs(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	switch {
	case err != nil:
	case info.IsDir():
		err = r.readFolder(ctx, realpath.Of(target), 0)
	case info.Mode().IsRegular():
		err = r.readFile(ctx, realpath.Of(target))
	default:
		err = errNotRegular
	}
	if err != nil && ctx.Err() == nil {
		return diag.At(diag.Pos{File: path}, "cannot read transcripts: %w", withoutPath(err)).
			Hintf("name a transcript, or a folder of them such as ~/.claude/projects")
	}
	return context.Cause(ctx)
}

// ReadSession reads a session's transcript and those of its subagents.
func (r *Reader) ReadSession(ctx context.Context, s Session) error {
	r.skipFile(ctx, s.Path(), r.readFile(ctx, s.Path()))
	subagents := filepath.Join(s.Folder, s.ID)
	if err := r.readFolder(ctx, subagents, 0); !errors.Is(err, fs.ErrNotExist) {
		r.skipFile(ctx, subagents, err)
	}
	return context.Cause(ctx)
}

// readFolder follows no symlink. It reads files before folders, so that a
// session's start is known when its subagents are read.
func (r *Reader) readFolder(ctx context.Context, dir string, depth int) error {
	if depth > maxDepth {
		return errDeep
	}
	entries, err := list(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() || ctx.Err() != nil:
		case entry.Type().IsRegular() && strings.HasSuffix(path, extension):
			r.skipFile(ctx, path, r.readFile(ctx, path))
		case !entry.Type().IsRegular():
			r.skipFile(ctx, path, errNotRegular)
		}
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() && ctx.Err() == nil {
			r.skipFile(ctx, path, r.readFolder(ctx, path, depth+1))
		}
	}
	return err
}

func list(dir string) ([]fs.DirEntry, error) {
	root, err := safefile.OpenDir(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fs.ReadDir(root.FS(), ".")
}

func (r *Reader) readFile(ctx context.Context, path string) error {
	return withFile(path, func(from io.Reader) error { return r.Read(ctx, path, from) })
}

// withFile gives read as much of a regular file as it held when it was opened.
func withFile(path string, read func(io.Reader) error) error {
	f, err := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path)}.Open()
	if errors.Is(err, safefile.ErrUnfit) {
		return errNotRegular
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() > maxFile {
		return errLargeFile
	}
	return read(io.LimitReader(f, info.Size()))
}

// skipFile notes that path was not read, if why is not nil.
func (r *Reader) skipFile(ctx context.Context, path string, why error) {
	if why == nil || ctx.Err() != nil {
		return
	}
	if r.skippedFiles++; r.skippedFiles == 1 {
		// A whole file matters more than a line, so the warning names it.
		r.firstSkip = diag.At(diag.Pos{File: path}, "not read: %w", withoutPath(why))
	}
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
