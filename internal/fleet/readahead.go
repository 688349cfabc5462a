package fleet

import (
	"sync"

	"fleet/internal/manifest"
	"fleet/internal/state"
)

// earlyRecord is a record that was read ahead, and may be out of date. It is nil if it could not be read.
type earlyRecord struct {
	dir    state.Dir
	record *state.Record
}

// ReadingAhead returns c for an operation that needs the record. Parsing the manifest keeps only one core busy, so
// another decodes the record meanwhile. That is wasted if the manifest moves the state, or another fleet changes it.
func (c Config) ReadingAhead() Config {
	read := sync.OnceValue(c.readUsualRecord)
	go read()
	c.early = read
	return c
}

// readUsualRecord reads the record in the state folder that applies if the manifest names none.
// It leaves every error to the reading that counts.
func (c Config) readUsualRecord() earlyRecord {
	src, err := c.source()
	if err != nil {
		return earlyRecord{}
	}
	options, err := src.ResolveOptions(manifest.Options{}, c.Flags)
	if err != nil {
		return earlyRecord{}
	}
	dir := state.Dir(options.StateDir)
	record, _ := dir.ReadRecord()
	return earlyRecord{dir: dir, record: record}
}

// currentRecord returns the record as it stands now, without taking the mutex.
func (f *Fleet) currentRecord() (*state.Record, error) {
	if early := f.config.earlyRecordOf(f.State()); early != nil && f.State().StillHolds(early.Stamp()) {
		return early, nil
	}
	return f.State().ReadRecord()
}

// earlyRecordOf returns what was read ahead from dir, or nil.
func (c Config) earlyRecordOf(dir state.Dir) *state.Record {
	if c.early == nil || c.early().dir != dir {
		return nil
	}
	return c.early().record
}
