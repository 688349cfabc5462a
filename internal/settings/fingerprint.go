package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Fingerprint is a digest of a file's bytes, and of what this fleet asks of every file.
// So a fingerprint from a fleet that locked in another way matches nothing.
func Fingerprint(data []byte) string {
	h := sha256.New()
	h.Write(lockFormat())
	h.Write(data)
	return lockPrefix() + hex.EncodeToString(h.Sum(nil)[:16])
}

// HasOtherLock reports whether a fingerprint was made by a fleet that locked in another way.
func HasOtherLock(fingerprint string) bool {
	return fingerprint != "" && !strings.HasPrefix(fingerprint, lockPrefix())
}

func lockPrefix() string { return hex.EncodeToString(lockFormat()[:4]) + "-" }

var lockFormat = sync.OnceValue(func() []byte {
	file := Empty()
	file.Lock(hookcmd.Hook{Guard: true}, nil)
	text := file.Root().JSON()
	text = append(text, claude.SchemaText()...)
	sandbox := confine.Settings(policy.Policy{Confine: &policy.Confinement{}}, &confine.Site{})
	text = append(text, jsonedit.Encode(sandbox)...)
	text = append(text, jsonedit.Encode(confine.Keys)...)
	sum := sha256.Sum256(text)
	return sum[:]
})
