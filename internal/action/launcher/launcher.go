// Package launcher stands between Claude Code and an MCP server of the manifest. It gives the server a bare
// environment and its own secrets, and masks those in what the server prints.
package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"fleet/internal/action"
	"fleet/internal/action/server"
	"fleet/internal/jsonedit"
	"fleet/internal/secret"
	"fleet/internal/system/supervise"
)

// launchCommand is the first argument with which Claude Code starts this executable.
const launchCommand = "__server"

// keptVariables are those that a server inherits besides [action.BareEnvironment]. Package runners keep their
// caches in the home.
var keptVariables = []string{"HOME", "TMPDIR", "CLAUDE_PROJECT_DIR"}

// Server says how to launch one server. It holds no secret.
type Server struct {
	Name string `json:"name"`
	// Variables names those that the server's own env sets.
	Variables []string `json:"variables,omitempty"`
	// Address and KeyFile lead to the run's [Secrets]. They are empty for a server that has none.
	Address string `json:"address,omitempty"`
	KeyFile string `json:"key_file,omitempty"`
}

// Arguments returns those with which fleet's program runs command as the server.
func (s Server) Arguments(command []string) []string {
	return append([]string{launchCommand, string(jsonedit.Encode(s))}, command...)
}

// LaunchIfAsked returns at once, unless this process was started with [Server.Arguments]. Then it never returns.
func LaunchIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != launchCommand {
		return
	}
	code, err := launch(os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "error: cannot start the server:", err)
		os.Exit(2)
	}
	os.Exit(code)
}

func launch(description string, command []string) (exitCode int, err error) {
	var s Server
	if err := json.Unmarshal([]byte(description), &s); err != nil {
		return 0, fmt.Errorf("%s is not for use by hand: %w", launchCommand, err)
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return 0, err
	}
	cmd := &exec.Cmd{Path: program, Args: command, Env: s.environment(), Stdin: os.Stdin}
	if s.Address == "" {
		return 0, syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
	}
	if err := secret.CloseProcess(); err != nil {
		return 0, err
	}
	// Interpreters load code from the current folder, and the agent may be able to write there.
	cmd.Dir = "/"
	grants, err := s.fetchGrants()
	if err != nil {
		return 0, fmt.Errorf("cannot get its secrets from the run: %w", err)
	}
	values := map[string]string{}
	for _, given := range grants {
		cmd.Env = append(cmd.Env, given.Variable+"="+given.Value)
		values[given.Secret] = given.Value
	}
	return runMasked(cmd, secret.NewValues(values))
}

func (s Server) environment() []string {
	environment := action.BareEnvironment(os.Environ())
	for _, name := range slices.Concat(keptVariables, s.Variables) {
		if value, isSet := os.LookupEnv(name); isSet && !slices.Contains(environment, name+"="+value) {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

func (s Server) fetchGrants() ([]grant, error) {
	connection, err := server.Dial(s.Address, s.KeyFile)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	if err := json.NewEncoder(connection).Encode(s.Name); err != nil {
		return nil, err
	}
	var grants []grant
	err = json.NewDecoder(connection).Decode(&grants)
	return grants, err
}

// runMasked runs a server to its end. Its answers go to the transcript and its errors to a log, so both are masked.
func runMasked(cmd *exec.Cmd, secrets secret.Values) (exitCode int, err error) {
	answers, answersErr := cmd.StdoutPipe()
	complaints, complaintsErr := cmd.StderrPipe()
	if err := errors.Join(answersErr, complaintsErr); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // It may have ended already.
		}
	}()
	var copying sync.WaitGroup
	// A copy fails only when Claude Code has gone, and then nobody is left to tell.
	copying.Go(func() { _ = secrets.CopyMasked(os.Stdout, answers) })
	copying.Go(func() { _ = secrets.CopyMasked(os.Stderr, complaints) })
	copying.Wait()
	_ = cmd.Wait() // The state says how it ended.
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return supervise.ExitCode(status), nil
}
