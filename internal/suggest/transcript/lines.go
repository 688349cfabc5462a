package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
)

// lineReader differs from a bufio.Scanner in that it goes on after a line that is too long.
type lineReader struct {
	from *bufio.Reader
	long []byte
}

func (l *lineReader) reset(from io.Reader) {
	if l.from == nil {
		l.from = bufio.NewReaderSize(nil, 256<<10)
	}
	l.from.Reset(&lineFeedReader{from: from})
}

// next returns the next line, which is good until the one after is asked for. It may be empty.
func (l *lineReader) next(ctx context.Context) ([]byte, error) {
	line, err := l.from.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
			line, err = l.from.ReadSlice('\n')
			if len(l.long) <= MaxLine {
				l.long = append(l.long, line...)
			}
		}
		line = l.long
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(line) > MaxLine:
		return nil, errLongLine
	case len(line) > 0 && errors.Is(err, io.EOF):
		err = nil
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))), err
}

// lineFeedReader turns CR and CRLF line ends into LF. JSON has no bare CR inside a string, so no value changes.
type lineFeedReader struct {
	from io.Reader
	// afterCR means that the last byte read was a CR.
	afterCR bool
}

func (r *lineFeedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if !r.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	for i, c := range p[:n] {
		switch {
		case c == '\r':
			p[i] = '\n'
		case c == '\n' && r.afterCR:
			p[i] = ' '
		}
		r.afterCR = c == '\r'
	}
	return n, err
}
