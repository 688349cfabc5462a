package e2e_test

import "time"

// patience is how long an event may take on a busy machine.
const patience = 2 * time.Minute

// comesTrue waits until condition holds, and reports whether it did in time.
func comesTrue(condition func() bool) bool {
	deadline := time.Now().Add(patience)
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

// eventually waits until condition holds, and ends the test if it never does.
func (s *site) eventually(what string, condition func() bool) {
	s.Helper()
	if !comesTrue(condition) {
		s.Fatalf("waited in vain until %s", what)
	}
}
