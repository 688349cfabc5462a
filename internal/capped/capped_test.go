package capped_test

import (
	"errors"
	"io"
	"testing"

	"fleet/internal/capped"
)

func TestTheStartIsKeptAndTheRestIsCounted(t *testing.T) {
	buffer := capped.Buffer{Limit: 4}
	for _, step := range []struct {
		text  string
		kept  string
		isCut bool
	}{
		{text: "abc", kept: "abc"},
		{text: "d", kept: "abcd"},
		{text: "ef", kept: "abcd", isCut: true},
	} {
		if n, err := io.WriteString(&buffer, step.text); n != len(step.text) || err != nil {
			t.Errorf("writing %q gives %d and %v", step.text, n, err)
		}
		if buffer.String() != step.kept || buffer.IsCut() != step.isCut {
			t.Errorf("after %q it keeps %q, and IsCut is %v", step.text, buffer.String(), buffer.IsCut())
		}
	}
	if buffer.Written() != 6 {
		t.Errorf("it counts %d bytes", buffer.Written())
	}
}

func TestOverflowFailsOnlyAWritePastTheLimit(t *testing.T) {
	errFull := errors.New("full")
	buffer := capped.Buffer{Limit: 4, Overflow: errFull}
	if _, err := io.WriteString(&buffer, "abcd"); err != nil {
		t.Errorf("a write up to the limit gives %v", err)
	}
	if n, err := io.WriteString(&buffer, "e"); n != 0 || !errors.Is(err, errFull) {
		t.Errorf("a write past the limit gives %d and %v", n, err)
	}
}
