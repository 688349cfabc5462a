package manifest

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/credential"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// MaxSecrets is the most secrets that a manifest may have.
const MaxSecrets = 200

var secretKeys = []string{"file", "env", "command"}

// readSecrets reads the key secrets. No message repeats a value, since a mistake there may be the secret itself.
func (r *reader) readSecrets(n *yaml.Node) []policy.Secret {
	pairs := r.pairs(n, "secrets")
	if len(pairs) > MaxSecrets {
		r.problem(n, "secrets is over the limit of %d entries", MaxSecrets).Hintf("give it fewer")
		return nil
	}
	var secrets []policy.Secret
	for _, p := range pairs {
		secrets = append(secrets, r.secret(r.name(p.key, "a secret's name"), p.value))
	}
	slices.SortFunc(secrets, func(a, b policy.Secret) int { return strings.Compare(a.Name, b.Name) })
	return secrets
}

func (r *reader) secret(name string, n *yaml.Node) policy.Secret {
	const hint = "write {file: PATH}, {env: VARIABLE} or {command: [PROGRAM, ARGUMENT]}, and never the value"
	secret := policy.Secret{Name: name}
	if n.Kind != yaml.MappingNode {
		r.problem(n, "the secret %s must say where its value is", name).Hintf(hint)
		return secret
	}
	fields := r.fields(n, "the secret "+name, secretKeys)
	switch {
	case len(fields) != 1:
		r.problem(n, "the secret %s must have exactly one of file, env and command", name).Hintf(hint)
	case fields["file"] != nil:
		secret.File = r.secretFile(fields["file"])
	case fields["env"] != nil:
		secret.Env = r.word(fields["env"], "env")
		if secret.Env != "" && !variableName().MatchString(secret.Env) {
			r.problem(fields["env"], "env of the secret %s is not a variable's name", name).
				Hintf("write the name alone, with no $ and no value")
		}
	default:
		secret.Command = r.outsideCommand(fields["command"])
	}
	return secret
}

// secretFile leaves ~/ as it is, since that is the home of the role's user.
func (r *reader) secretFile(n *yaml.Node) string {
	if strings.HasPrefix(n.Value, "~/") {
		return r.word(n, "file")
	}
	return r.path(n, "file")
}

// outsideCommand reads a command that fleet run starts itself. The path of its program starts at the top file's folder.
func (r *reader) outsideCommand(n *yaml.Node) []string {
	command := r.command(n)
	if len(command) == 0 {
		return nil
	}
	r.refuseCredential(n, "command", strings.Join(command, " "))
	program := command[0]
	firstWord, _, hasSpace := strings.Cut(program, " ")
	switch {
	case strings.Contains(program, "{{"):
		r.problem(n.Content[0], "a program cannot be a template").
			Hintf("name one fixed program, and put templates in its arguments")
	case strings.HasPrefix(program, "~"):
		r.problem(n.Content[0], "a program cannot start with ~").Hintf("write the path in full")
	case hasSpace && !strings.Contains(firstWord, "/"):
		r.problem(n.Content[0], "the name of a program cannot hold a space").
			Hintf("write command: [PROGRAM, ARGUMENT]; no shell splits it")
	case strings.Contains(program, "/") && !filepath.IsAbs(program):
		command[0] = filepath.Join(r.Dir, program)
	}
	return command
}

// literalCredentialHint is the way out for a credential in a text that every user can read in the state.
const literalCredentialHint = "save the value in a file, declare that under secrets, and have the program " +
	"read it from a variable"

// refuseCredential reports a token that is written out in the text of a key.
func (r *reader) refuseCredential(n *yaml.Node, key, text string) {
	if credential.WrittenOut(text) {
		r.problem(n, "%s holds what looks like a credential, which every user of the host could read", key).
			Hintf(literalCredentialHint)
	}
}

// secretName reads the name of a secret that the top file must have.
func (r *reader) secretName(n *yaml.Node, what string) string {
	name := r.word(n, what)
	if name == "" || policy.FindSecret(r.secrets, name) != nil {
		return name
	}
	const declare = "declare it under secrets in the top file"
	if mayBeValue(name) {
		r.problem(n, "%s is not the name of a secret", what).Hintf("write a name, never a value, and " + declare)
		return ""
	}
	problem := r.problem(n, "there is no secret named %q", name).Hintf(declare)
	if len(r.secrets) > 0 {
		problem.Hintf("%s, or %s", diag.Choices(name, policy.SecretNames(r.secrets)), declare)
	}
	return ""
}

// plainName matches what people call things, and hardly any token.
var plainName = lazyregexp.New(`^[A-Za-z._-]{1,24}[0-9]{0,2}$`)

func mayBeValue(text string) bool { return !plainName().MatchString(text) }

// givenSecrets reads which secret each variable of a program gets. env holds the program's fixed variables.
func (r *reader) givenSecrets(n *yaml.Node, env map[string]string) map[string]string {
	pairs := r.pairs(n, "secrets, from a variable to a secret's name,")
	if len(pairs) == 0 {
		return nil
	}
	given := map[string]string{}
	for _, p := range pairs {
		variable := p.key.Value
		if !variableName().MatchString(variable) {
			r.problem(p.key, "%q will not do as a variable's name", variable).Hintf("write VARIABLE: SECRET")
		}
		if _, isFixed := env[variable]; isFixed {
			r.problem(p.key, "%s stands under both env and secrets", variable).Hintf("take it out of env")
		}
		given[variable] = r.secretName(p.value, "secrets."+variable)
	}
	return given
}
