package push

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/action"
	"fleet/internal/policy"
)

// tokenUser is the name that goes with the token. GitHub asks for this one, and GitLab and Gitea take any.
const tokenUser = "x-access-token"

// sshVariables say how the user reaches a host over SSH.
var sshVariables = []string{"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT"}

// RequireUsable fails if no push could work, because git is missing or the role could choose what it runs.
func (p *Pusher) RequireUsable() error {
	_, err := p.findGit()
	return err
}

// findGit returns a runner that still lacks its folder.
func (p *Pusher) findGit() (runner, error) {
	// Git is held to the rule for any action's program, which also covers the paths that its variables name.
	command := policy.CommandAction{Args: []string{"git"}, Env: map[string]string{}}
	environment := action.BareEnvironment(p.Host.Environ)
	remote, isLocal := localPath(p.Action.URL)
	switch {
	case isLocal:
		// The hooks of a local remote run outside the sandbox. These are the places in which git looks for it.
		for _, suffix := range []string{"", "/.git", ".git", ".git/.git"} {
			command.Env["HOOKS"+suffix] = remote + suffix + "/hooks"
			command.Env["CONFIG"+suffix] = remote + suffix + "/config"
		}
	case !strings.HasPrefix(p.Action.URL, "http://") && !strings.HasPrefix(p.Action.URL, "https://"):
		// Only ssh gets the home. Over HTTPS, git would send the passwords of ~/.netrc.
		environment = append(environment, "HOME="+p.Home)
		command.Env["SSH_CONFIG"] = filepath.Join(p.Home, ".ssh", "config")
		for _, variable := range p.Host.Environ {
			if name, value, _ := strings.Cut(variable, "="); slices.Contains(sshVariables, name) {
				environment = append(environment, variable)
				command.Env[name] = value
			}
		}
		// The socket of an ssh-agent names no code, and commonly lies in the temporary folder.
		delete(command.Env, "SSH_AUTH_SOCK")
	}
	program, err := p.Host.FindProgram(command)
	return runner{program: program, environment: append(environment, "PATH="+p.Host.ClosedSearchPath())}, err
}

// localPath returns the path of a remote that is on this machine.
func localPath(remote string) (string, bool) {
	if address, err := url.Parse(remote); err == nil && address.Scheme == "file" {
		remote = address.Path
	}
	return strings.TrimRight(remote, "/"), filepath.IsAbs(remote)
}

// credentials returns the variables that make git send the token, which is thus in no argument and in no file.
func (p *Pusher) credentials() ([]string, error) {
	if p.Action.Token == "" {
		return nil, nil
	}
	token, ok := p.Host.Secrets.Get(p.Action.Token)
	if !ok {
		return nil, fmt.Errorf("the secret %s was not read", p.Action.Token)
	}
	variables := []string{
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http." + p.Action.URL + ".extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(tokenUser+":"+token)),
		// A setting for the whole address wins over any other in the system's configuration.
		"GIT_CONFIG_KEY_1=http." + p.Action.URL + ".followRedirects",
		"GIT_CONFIG_VALUE_1=false",
	}
	if strings.HasPrefix(p.Action.URL, "http://") {
		// Such a remote is on loopback, and a proxy would see the token.
		variables = append(variables, "no_proxy=*")
	}
	return variables, nil
}

// explain adds the cause to those of git's errors that would mislead. It returns nil for nil.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "could not read Username"):
		return fmt.Errorf("the remote did not accept the action's token, which only the operator can mend: %w", err)
	case strings.Contains(err.Error(), "returned error: 30"):
		return fmt.Errorf("fleet follows no redirect, so the operator must update the action's url: %w", err)
	}
	return err
}
