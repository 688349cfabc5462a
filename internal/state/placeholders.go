package state

import (
	"strings"

	"fleet/internal/confine"
)

// PreparePlaceholders writes [Dir.PlaceholderFile], unless it is up to date.
func (s *Store) PreparePlaceholders() error {
	text := strings.Join(confine.Placeholders, "\n") + "\n"
	place := s.place(placeholdersName)
	if found, err := place.Read(len(text)); err == nil && string(found.Data) == text {
		return nil
	}
	return place.Write([]byte(text), 0o644)
}
