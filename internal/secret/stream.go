package secret

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// maxHeld is far more than any spelling of a secret takes, with its line breaks.
const maxHeld = 16 * MaxSize

// CopyMasked copies a stream line by line, as [Values.Mask] would give it. A line that ends in the start of a secret
// waits for the next one, unless it is a whole JSON object, since the reader may be waiting for such a message.
func (v Values) CopyMasked(to io.Writer, from io.Reader) error {
	lines := bufio.NewReader(from)
	longest := v.LongestSpelling()
	var held strings.Builder
	// tail is the end of what is held, without line breaks.
	var tail string
	for {
		line, readErr := lines.ReadString('\n')
		held.WriteString(line)
		tail += lineBreaks.Replace(line)
		tail = tail[max(0, len(tail)-longest):]
		if readErr == nil && held.Len() < maxHeld && v.endsInStartOfSecret(tail) && !isJSONObject(line) {
			continue
		}
		if _, err := io.WriteString(to, v.Mask(held.String())); err != nil {
			return err
		}
		held.Reset()
		tail = ""
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (v Values) endsInStartOfSecret(text string) bool {
	for _, secret := range v.all() {
		for _, spelling := range secret.spellings {
			for length := 1; length < len(spelling) && length <= len(text); length++ {
				if strings.HasSuffix(text, spelling[:length]) {
					return true
				}
			}
		}
	}
	return false
}

func isJSONObject(line string) bool {
	return strings.HasPrefix(line, "{") && json.Valid([]byte(line))
}
