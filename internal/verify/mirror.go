package verify

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
)

// promptTimeout outlasts the five seconds that Claude Code gives fleet's hook.
const promptTimeout = 7 * time.Second

// mirror is a build at work in a scratch copy of a role, where the launch
// folder, the user's home and every path in the rules lie under one prefix.
type mirror struct {
	*probe.Session
	tree
	log string
}

// startMirror starts the build in a mirror that is ready for calls, which may name
// agents, skills and MCP tools.
func startMirror(l *loaded, calls []rule.Call) (m *mirror, err error) {
	base := filepath.Join(l.scratch, "mirror")
	m = &mirror{tree: tree{prefix: filepath.Join(base, "root")}, log: filepath.Join(base, "log.jsonl")}
	err = errors.Join(
		os.MkdirAll(m.prefix, 0o700),
		// The empty .git keeps the build from looking for a project further up.
		os.Mkdir(filepath.Join(base, ".git"), 0o700),
		probe.HandOver(base, l.as),
	)
	if err != nil {
		return nil, err
	}
	if m.root, err = os.OpenRoot(m.prefix); err != nil {
		return nil, err
	}
	m.hand = func(name string) error { return m.root.Lchown(name, l.user.UID, l.user.GID) }

	launch := l.launch(m.at(l.dir), m.at(l.user.Home), m.at(l.user.Dir()))
	if !slices.ContainsFunc(calls, func(c rule.Call) bool { return c.Tool == "Skill" }) {
		launch.Command = append(launch.Command, "--disable-slash-commands")
	}
	launch.PromptTimeout = promptTimeout
	launch.Servers = probe.ServersFor(calls)
	launch.Env[probe.TeamsVar] = "1"
	// The real managed settings still apply, but their paths lie outside the mirror.
	managed := movedPermissions(l, m, l.layers.Of(claude.ManagedScope))
	launch.Settings = func(map[string]string) any { return mirroredSettings{Permissions: managed} }
	if err = errors.Join(writeSettings(l, m), writeDefinitions(l, m, calls)); err == nil {
		m.Session, err = probe.Start(launch)
	}
	if err != nil {
		return nil, errors.Join(err, m.root.Close())
	}
	m.BeginEarly()
	return m, nil
}

func (m *mirror) close() error { return errors.Join(m.Close(), m.root.Close()) }

// logLines counts the lines in the mirror's log. One that cannot be read has none.
func (m *mirror) logLines() int {
	log, _ := claude.ReadFile(m.log)
	return bytes.Count(log, []byte("\n"))
}

// copyError is a path that the mirror cannot hold.
type copyError struct{ error }

// tryFile has agent use tool on the mirror's copy of path.
func (m *mirror) tryFile(ctx context.Context, agent probe.Agent, tool, path string) (probe.Outcome, error) {
	target, err := m.reach(path)
	if err != nil {
		return probe.Outcome{}, &copyError{err}
	}
	content, err := m.root.ReadFile("." + target)
	// A new file needs no reading first, which the role might not be allowed.
	edit := probe.Edit(m.at(path), "", "new\n")
	write := probe.Write(m.at(path), "new\n")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		defer func() { _ = m.root.Remove("." + target) }()
		if tool == "Read" {
			if err := m.write(path, sample(path)); err != nil {
				return probe.Outcome{}, &copyError{err}
			}
		}
	case err != nil:
		return probe.Outcome{}, &copyError{err}
	case tool != "Read":
		// This is one of the mirror's own settings files, and must keep its meaning.
		edit = probe.Edit(m.at(path), "}\n", " }\n")
		write = probe.Write(m.at(path), string(content))
		if _, err := m.Try(ctx, agent, probe.Read(m.at(path))); err != nil {
			return probe.Outcome{}, err
		}
	}
	uses := map[string]probe.ToolUse{"Read": probe.Read(m.at(path)), "Edit": edit, "Write": write}
	return m.Try(ctx, agent, uses[tool])
}

// onePixelGIF serves for an image of any name, since a build takes the format from the bytes.
const onePixelGIF = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff" +
	",\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

var imageExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".webp"}

// sample returns content that Read accepts for path. Read checks the content only after
// the verdict, and a failure then would hide that the call was allowed.
func sample(path string) []byte {
	if slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(path))) {
		return []byte(onePixelGIF)
	}
	return []byte(`{"cells": [], "metadata": {}}` + "\n") // This serves for a notebook too.
}

const (
	// asker is a subagent that leaves dontAsk, as any agent file may.
	asker = "fleet-verify-asker"
	// editor is a subagent in a mode that would allow what no rule does.
	editor = "fleet-verify-editor"
)

// writeDefinitions gives the mirror the agents that try the lock, and a dummy for each of
// the role's agents and skills that a call names. A dummy runs nothing and grants nothing.
func writeDefinitions(l *loaded, m *mirror, calls []rule.Call) error {
	define := func(file, name, more string) error {
		frontMatter := "name: " + string(jsonedit.Encode(name)) + "\ndescription: Probe\n" + more
		text := "---\n" + frontMatter + "---\nMake the call.\n"
		return m.write(filepath.Join(l.dir, ".claude", file), []byte(text))
	}
	err := errors.Join(
		define("agents/"+asker+".md", asker, "permissionMode: default\n"),
		define("agents/"+editor+".md", editor, "permissionMode: acceptEdits\n"),
	)
	reader := claude.NewReader(l.ManagedDir)
	for _, dir := range reader.DefinitionDirs(l.role.Dir, l.user) {
		definitions := reader.Definitions(dir)
		for i, agent := range definitions.Agents {
			if slices.ContainsFunc(calls, func(c rule.Call) bool { return c.Input == agent.Name }) {
				err = errors.Join(err, define("agents/"+strconv.Itoa(i)+".md", agent.Name, ""))
			}
		}
		for _, skill := range definitions.Skills {
			namesSkill := func(c rule.Call) bool { return strings.TrimPrefix(c.Input, "/") == skill.Name }
			if slices.ContainsFunc(calls, namesSkill) {
				file := "commands/" + strings.ReplaceAll(skill.Name, ":", "/") + ".md"
				err = errors.Join(err, define(file, skill.Name, dummyFrontMatter(skill)))
			}
		}
	}
	return err
}

// dummyFrontMatter keeps what decides whether a skill needs a rule.
func dummyFrontMatter(skill claude.Skill) (text string) {
	if len(skill.AllowedTools) > 0 || len(skill.Hooks) > 0 {
		text += "allowed-tools: Bash(fleet-verify-nothing)\n"
	}
	if skill.PromptOnly {
		text += "disable-model-invocation: true\n"
	}
	return text
}
