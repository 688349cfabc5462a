package claude

import (
	"bytes"
	"io"

	"fleet/internal/rule/lazyregexp"
)

// trustNotice matches the line in which a build says that it ignores the grants in the role's file.
var trustNotice = lazyregexp.New(`^(\x1b\[[0-9;]*m)*Ignoring \d+ permissions\.(allow|additionalDirectories) ` +
	`entr(y|ies) from \.claude/settings\.json: this workspace has not been trusted\..*\n`)

// ErrorOutput returns the writer for the build's standard error. That is w itself, unless the build will say that it
// ignores grants which the launch passes another way. No flag or setting keeps it from saying so.
func (l Launch) ErrorOutput(w io.Writer) io.Writer {
	if !l.Args.Headless || l.Trusted || len(l.Policy.Allow)+len(l.Policy.Directories) == 0 {
		return w
	}
	return noticeFilter{w}
}

// noticeFilter leaves the notice out. It holds nothing back, since a build writes the notice in one piece.
type noticeFilter struct{ to io.Writer }

func (f noticeFilter) Write(data []byte) (int, error) {
	var kept []byte
	for line := range bytes.Lines(data) {
		if !trustNotice().Match(line) {
			kept = append(kept, line...)
		}
	}
	if _, err := f.to.Write(kept); err != nil {
		return 0, err
	}
	return len(data), nil
}
