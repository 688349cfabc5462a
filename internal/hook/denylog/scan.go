package denylog

import (
	"bufio"
	"bytes"
	"context"
	"hash/maphash"
	"io"

	"fleet/internal/diag"
	"fleet/internal/manifest"
)

// place is where a record stands, and its time.
type place struct {
	at                 int64
	file, offset, size uint32
}

// scan visits every wanted record once, file by file. The entry is reused.
func (l *Logs) scan(ctx context.Context, visit func(*Entry, place)) error {
	if l.gathered {
		visit = withoutCopies(visit)
	}
	buf := make([]byte, maxRecord)
	for i, f := range l.files {
		err := l.scanFile(ctx, uint32(i), buf, visit)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			l.fail(f.path, err)
		}
	}
	return nil
}

// withoutCopies passes over a record that an earlier file gave, since logs are often
// gathered twice. One that repeats inside a file was refused twice within a tick of
// the clock.
func withoutCopies(visit func(*Entry, place)) func(*Entry, place) {
	seed := maphash.MakeSeed()
	firstFile := map[uint64]uint32{}
	return func(e *Entry, p place) {
		hash := maphash.Comparable(seed, e.Record)
		if file, seen := firstFile[hash]; !seen || file == p.file {
			firstFile[hash] = p.file
			visit(e, p)
		}
	}
}

func (l *Logs) scanFile(ctx context.Context, index uint32, buf []byte, visit func(*Entry, place)) error {
	f := l.files[index]
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer opened.Close()
	at := f.cursor
	at.rewindIfReplaced(opened, f.info)
	pieces := bufio.NewScanner(io.NewSectionReader(opened, at.offset, f.info.Size()-at.offset))
	pieces.Buffer(buf, len(buf))
	// While following, a line with no end yet is left for the next round.
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		return splitRecords(data, atEOF && !l.following)
	})

	var e Entry
	var whole, torn, foreign lineCount
	for pieces.Scan() && ctx.Err() == nil {
		piece := pieces.Bytes()
		line := at.lines + 1
		at.offset += int64(len(piece))
		at.lines += bytes.Count(piece, []byte("\n"))
		text := bytes.TrimLeft(piece, "\uFEFF \t\r\n")
		switch {
		case len(text) == 0:
			continue
		case !e.decode(text) || !l.isRole(e.Role):
			torn.add(line)
			continue
		}
		whole.add(line)
		if f.attributeToOwner(&e) {
			foreign.add(line)
		}
		isOfRun := l.filter.Run == "" || e.Run == l.filter.Run
		if l.wants(e.Role) && !e.At.Before(l.filter.Since) && isOfRun {
			size := uint32(len(text))
			visit(&e, place{at: e.At.UnixNano(), file: index, offset: uint32(at.offset) - size, size: size})
		}
	}
	if l.gathered && whole.count == 0 && torn.count > 1 {
		return errNoLog
	}
	l.warn(f, torn, "skipped %s with no whole record",
		"a full disk or a crash can tear a line; the records around it are kept")
	l.warn(f, foreign, "another role is named in %s, shown as this folder's role",
		"no hook writes that; read logs of several roles with --from")
	return pieces.Err()
}

func (l *Logs) isRole(name string) bool {
	_, met := l.wanted[name]
	return met || manifest.ValidName(name)
}

// attributeToOwner gives the record to the role whose folder it is in, so that no role can
// ask for a rule in another's name. It reports whether that changed the record.
func (f *file) attributeToOwner(e *Entry) bool {
	foreign := f.owner != "" && e.Role != f.owner
	if foreign {
		e.Role = f.owner
	}
	return foreign
}

// lineCount counts the lines of one file that share a fault.
type lineCount struct{ first, last, count int }

func (s *lineCount) add(line int) {
	if s.count == 0 {
		s.first = line
	}
	if line != s.last {
		s.last = line
		s.count++
	}
}

func (l *Logs) warn(f *file, s lineCount, format, hint string) {
	if s.count > 0 {
		l.Warnings.Add(diag.Pos{File: f.path, Line: s.first}, format, diag.Count(s.count, "line")).Hintf("%s", hint)
	}
}
