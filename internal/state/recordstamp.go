package state

import "hash/maphash"

var stampSeed = maphash.MakeSeed()

// RecordStamp identifies the bytes that a [Record] was decoded from, within one process. The zero value matches
// nothing. With it a run that has let go of the record can tell, without decoding it again, that no sync has come.
type RecordStamp struct {
	isSet bool
	hash  uint64
}

func stampOf(data []byte) RecordStamp {
	return RecordStamp{isSet: true, hash: maphash.Bytes(stampSeed, data)}
}

// Stamp returns the zero value unless the record was read from its file alone, as that stands.
func (r *Record) Stamp() RecordStamp { return r.stamp }

// StillHolds reports whether [Dir.ReadRecord] is certain to return the record with that stamp again.
func (d Dir) StillHolds(stamp RecordStamp) bool {
	if format, err := d.readFormat(); err != nil || format.isOld() || !stamp.isSet {
		return false
	}
	found, err := d.place(recordName).Read(maxRecord)
	return err == nil && stampOf(found.Data) == stamp && d.pendingName() == ""
}
