package state

import (
	"fleet/internal/confine"
	"fleet/internal/system/safefile"
)

// WriteNetworkScript writes [confine.NetworkScript] where the user of every role can read it, unless it is up to date.
func (s *Store) WriteNetworkScript(path string) error {
	return writeIfChanged(path, confine.NetworkScript, safefile.Fresh{Mode: 0o644})
}
