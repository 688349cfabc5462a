package action

import (
	"bytes"
	"fmt"
	"strings"

	"fleet/internal/capped"
)

const (
	// maxStdout and maxStderr are how many bytes of each stream the agent gets. Together they stay below the size at
	// which Claude Code puts a tool's result in a file.
	maxStdout = 40_000
	maxStderr = 8_000
	// maskMargin is how much more is kept, so that a secret which the cap cuts is still seen whole.
	maskMargin = 1 << 20
	// minTelling is the shortest start of a secret that is unlikely to be other text.
	minTelling = 4
	// floodBytes is how much a command may print to one stream before it is killed.
	floodBytes = 16 << 20
)

// output keeps the start of one stream of a command. One goroutine writes it.
type output struct {
	limit int
	// start holds the first bytes, up to the limit and the margin.
	start capped.Buffer
	// dropped is how many bytes of an unfinished secret are left out at the end.
	dropped int
	// onFlood is called once more than floodBytes have come.
	onFlood func()
}

func newOutput(limit int, onFlood func()) *output {
	return &output{limit: limit, start: capped.Buffer{Limit: limit + maskMargin}, onFlood: onFlood}
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.start.Write(data)
	if o.start.Written() > floodBytes {
		o.onFlood()
	}
	return n, err
}

func (o *output) kept() []byte {
	start := o.start.Bytes()
	return start[:len(start)-o.dropped]
}

// dropUnfinished removes the start of a secret from the end of the stream, as a killed command may leave it.
func (o *output) dropUnfinished(secret string) {
	if bytes.HasSuffix(o.kept(), []byte(secret)) || o.start.IsCut() {
		return
	}
	for length := len(secret) - 1; length >= minTelling; length-- {
		if bytes.HasSuffix(o.kept(), []byte(secret[:length])) {
			o.dropped += length
			return
		}
	}
}

// text returns the stream masked and capped, as valid UTF-8.
func (o *output) text(mask func(string) string) string {
	kept := o.kept()
	total := o.start.Written() - o.dropped
	masked := mask(string(kept))
	if total > o.limit {
		// The two differ from where a secret starts that the cap has cut.
		masked = commonPrefix(masked, mask(string(kept[:o.limit])))
	}
	// A mask may be longer than its secret.
	if total > o.limit || len(masked) > o.limit {
		masked = masked[:min(len(masked), o.limit)]
		masked += fmt.Sprintf("\n[cut: the command printed %d bytes, and at most %d are shown]\n", total, o.limit)
	}
	return strings.ToValidUTF8(masked, "\uFFFD")
}

func commonPrefix(a, b string) string {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return a[:length]
}
