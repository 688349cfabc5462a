package cli

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

// terminalSafeJSON escapes the control and format characters that encoding/json
// lets through, such as DEL, CSI and the bidirectional overrides. They can only
// stand inside strings, so the value is the same. Each write must be whole runes.
type terminalSafeJSON struct{ w io.Writer }

func (t terminalSafeJSON) Write(p []byte) (int, error) {
	out := make([]byte, 0, len(p))
	from := 0
	for i, r := range string(p) {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			continue
		}
		out = append(out, p[from:i]...)
		from = i + len(string(r))
		for _, unit := range utf16.Encode([]rune{r}) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err := t.w.Write(append(out, p[from:]...))
	return len(p), err
}
