package confine

import "encoding/json"

// UnmarshalJSON reads a site from the state. The first release stored the manifest and the state
// directory at the head of two lists, and guarded a fixed set of instructions.
func (s *Site) UnmarshalJSON(data []byte) error {
	type fields Site
	if err := json.Unmarshal(data, (*fields)(s)); err != nil {
		return err
	}
	if s.Manifest != "" || len(s.Protected) == 0 || len(s.Hidden) == 0 {
		return nil
	}
	s.Manifest = s.Protected[0]
	s.Protected = s.Protected[1:]
	s.StateDir = s.Hidden[0]
	s.Hidden = s.Hidden[1:]
	s.Instructions = []string{".claude", "CLAUDE.md", "CLAUDE.local.md"}
	return nil
}
