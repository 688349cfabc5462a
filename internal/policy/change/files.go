package change

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Lines counts the lines that a change adds to a file and removes from it.
type Lines struct {
	Added, Removed int
}

// CountLines compares two versions of a file.
func CountLines(before, after []byte) Lines {
	var lines Lines
	for _, edit := range udiff.Lines(string(before), string(after)) {
		lines.Removed += countLines(before[edit.Start:edit.End])
		lines.Added += countLines([]byte(edit.New))
	}
	return lines
}

func countLines(text []byte) int {
	count := 0
	for range bytes.Lines(text) {
		count++
	}
	return count
}

// Details says how many lines of a file change, and what it grants. It is "" if there is nothing to say.
func (c Change) Details() string {
	var parts []string
	if c.Lines != (Lines{}) {
		parts = append(parts, fmt.Sprintf("+%d -%d lines", c.Lines.Added, c.Lines.Removed))
	}
	if c.Grants != "" {
		parts = append(parts, c.Grants)
	}
	return strings.Join(parts, ", ")
}
