package secret

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"fleet/internal/capped"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

const (
	// MaxSize is the most bytes that a secret's source may hold.
	MaxSize = 64 << 10
	// minSearchedSize keeps an agent from finding another role's short password, by having a list of words searched.
	minSearchedSize = 12
	// commandTimeout keeps a command that waits for a person from holding an unattended run.
	commandTimeout = time.Minute
	// outputDelay is how long a process that a command left behind may hold its output open.
	outputDelay = time.Second
)

// Origin says who reads secrets.
type Origin struct {
	// Home is what "~/" stands for in a path.
	Home string
	// Variables holds the variables that secrets may name. A secret's command gets them too.
	Variables map[string]string
}

// Path returns where a path in a secret's source leads.
func (o Origin) Path(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(o.Home, rest)
	}
	return path
}

// Read returns the value of each wanted secret, or an error for the first that has none. No error holds a value.
func Read(ctx context.Context, wanted []policy.Secret, from Origin) (Values, error) {
	byName := map[string]string{}
	for _, secret := range wanted {
		value, err := from.read(ctx, secret)
		if err != nil {
			return Values{}, diag.Errorf("cannot read the secret %s from %s: %w", secret.Name, secret.Source(), err).
				Hintf("%s", diag.HintOf(err))
		}
		byName[secret.Name] = value
	}
	return NewValues(byName), nil
}

// ReadForSearch returns the values of secrets that are only searched for, and are given to nobody. It leaves out each
// that it cannot read, and runs no command, since that could make a new credential or wait for a person.
func ReadForSearch(ctx context.Context, secrets []policy.Secret, from Origin) Values {
	byName := map[string]string{}
	for _, secret := range secrets {
		if secret.Command != nil {
			continue
		}
		if value, err := from.read(ctx, secret); err == nil && len(value) >= minSearchedSize {
			byName[secret.Name] = value
		}
	}
	return NewValues(byName)
}

func (o Origin) read(ctx context.Context, secret policy.Secret) (string, error) {
	var text string
	var err error
	switch {
	case secret.File != "":
		text, err = readFile(o.Path(secret.File))
	case secret.Env != "":
		text, err = o.readVariable(secret.Env)
	default:
		text, err = o.readCommand(ctx, secret.Command)
	}
	if err != nil {
		return "", err
	}
	return valueOf(text)
}

func readFile(path string) (string, error) {
	const hint = "put the value there, in a file that the role's user can read"
	// O_NONBLOCK keeps a FIFO from holding the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", diag.Errorf("%w", errors.Unwrap(err)).Hintf(hint)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", diag.Errorf("it is not a regular file").Hintf(hint)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", diag.Errorf("%w", err).Hintf(hint)
	}
	return string(data), nil
}

func (o Origin) readVariable(name string) (string, error) {
	text, isSet := o.Variables[name]
	if !isSet {
		return "", diag.Errorf("it is not set").Hintf("set it in the environment of fleet run")
	}
	return text, nil
}

// readCommand drops the command's error output, which might hold the value and would reach a log.
func (o Origin) readCommand(ctx context.Context, command []string) (string, error) {
	const hint = "run it as the role's user to see why; it has to print the value, and ask for nothing"
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// The byte past the limit lets valueOf see that the text is too long.
	output := capped.Buffer{Limit: MaxSize + 1, Overflow: io.ErrShortWrite}
	cmd := exec.CommandContext(ctx, o.Path(command[0]), command[1:]...)
	// The caller's folder may be a stranger's checkout.
	cmd.Dir = "/"
	cmd.Env = os.Environ()
	for name, value := range o.Variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdout = &output
	cmd.WaitDelay = outputDelay
	// With no terminal, a command that would ask for a passphrase fails at once.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay), output.Written() > MaxSize:
		return output.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", diag.Errorf("it did not end in time").Hintf(hint)
	}
	return "", diag.Errorf("%w", err).Hintf(hint)
}

// valueOf returns the value in a source's text, without what an editor or a shell adds.
func valueOf(text string) (string, error) {
	if len(text) > MaxSize {
		return "", diag.Errorf("it is over the limit of %d KiB", MaxSize>>10).Hintf("give it the value alone")
	}
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		return "", diag.Errorf("it is UTF-16 or binary, and not UTF-8 text").Hintf("save the value as UTF-8")
	}
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.TrimSpace(text)
	if text == "" {
		return "", diag.Errorf("it is empty").Hintf("give it the value")
	}
	return text, nil
}
