package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/fatih/color"
	"golang.org/x/term"

	"fleet/internal/apply"
	"fleet/internal/diag"
)

// output sends results to stdout and everything else to stderr. Text from manifests, files and
// models passes through here, so control characters are escaped in every argument.
type output struct {
	stdout *bufio.Writer
	stderr io.Writer
	// terminal reports whether stdout is a terminal, and colour whether it may be coloured.
	terminal, colour bool
	meter            meter
}

func newOutput(stdout, stderr io.Writer) *output {
	o := &output{stdout: bufio.NewWriter(stdout), stderr: stderr}
	o.terminal = isTerminal(stdout)
	o.colour = o.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	if isTerminal(stderr) {
		o.meter.w = stderr
	}
	return o
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// styled is text that has been escaped already, and may hold colour codes.
type styled string

// paint colours text, on a terminal only.
func (o *output) paint(text string, attributes ...color.Attribute) styled {
	if !o.colour || len(attributes) == 0 {
		return styled(diag.Safe(text))
	}
	c := color.New(attributes...)
	c.EnableColor()
	return styled(c.Sprint(diag.Safe(text)))
}

// sprintf is fmt.Sprintf with control characters escaped in each argument that is not styled.
func sprintf(format string, args ...any) string {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case styled:
		case error, fmt.Stringer, []string:
			arg = diag.Safe(fmt.Sprint(arg))
		default:
			if v := reflect.ValueOf(arg); v.Kind() == reflect.String {
				arg = diag.Safe(v.String())
			}
		}
		safe[i] = arg
	}
	return fmt.Sprintf(format, safe...)
}

// printf writes a result.
func (o *output) printf(format string, args ...any) {
	o.meter.clear()
	fmt.Fprint(o.stdout, sprintf(format, args...))
}

// printJSON writes a result for a program.
func (o *output) printJSON(v any) error {
	o.meter.clear()
	enc := o.jsonLines()
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// jsonLines writes a stream of results, with one value a line.
func (o *output) jsonLines() *json.Encoder {
	enc := json.NewEncoder(terminalSafeJSON{o.stdout})
	enc.SetEscapeHTML(false)
	return enc
}

// notef writes a line for a person that is no part of the result.
func (o *output) notef(format string, args ...any) {
	o.meter.clear()
	_ = o.stdout.Flush() // To keep the order on a terminal; an error stays, for Main to see.
	fmt.Fprintln(o.stderr, sprintf(format, args...))
}

// warn prints problems that did not stop the command.
func (o *output) warn(problems ...*diag.Problem) {
	for _, p := range problems {
		o.problem("warning", p)
	}
}

// fail prints each of the errors gathered in err.
func (o *output) fail(err error) {
	seen := map[string]bool{}
	for _, e := range diag.Split(err) {
		// The error that stopped the command speaks for the roles that it did not reach.
		if !seen[e.Error()] && !errors.Is(e, apply.ErrNotReached) {
			seen[e.Error()] = true
			o.problem("error", e)
		}
	}
}

func (o *output) problem(severity string, err error) {
	o.notef("%s: %s", severity, err)
	if hint := diag.HintOf(err); hint != "" {
		o.notef("  hint: %s", hint)
	}
}
