package action_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/action"
	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

func TestAProgramCannotLieWhereTheRoleCanWrite(t *testing.T) {
	top := realpath.Of(t.TempDir())
	expand := func(text string) string { return strings.ReplaceAll(text, "TOP", top) }
	temporary := fmt.Sprintf("tmp/claude-%d", os.Getuid())
	for _, folder := range []string{"safe", "work", "shared", "docs", "edits", "home/.fleet-cache/a", temporary} {
		must(t, os.MkdirAll(filepath.Join(top, folder), 0o700))
		must(t, os.WriteFile(filepath.Join(top, folder, "tool"), []byte("#!/bin/sh\n"), 0o700))
	}
	must(t, os.WriteFile(top+"/safe/script", []byte(expand("#! TOP/work/tool -x\n")), 0o700))
	must(t, os.WriteFile(top+"/safe/by-env", []byte("#!/usr/bin/env -S in -x\n"), 0o700))
	must(t, os.WriteFile(top+"/safe/plain", nil, 0o600))
	for link, target := range map[string]string{
		"safe/in": "../work/tool", "safe/dir": "../work", "work/out": "../safe/tool", "safe/via": "../work/out",
		"safe/alias": "tool", "safe/loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(top, link)))
	}
	role := policy.Policy{
		Allow:       rule.ParseAll(expand("Edit(/TOP/edits/**)")),
		Deny:        rule.ParseAll(expand("Edit(/TOP/docs/**)")),
		Directories: []string{"../shared", "../docs"},
	}
	launch := confine.Workspace{Dir: top + "/work", Home: top + "/home"}
	host := newHost(t)
	host.CanWrite = action.Writable(role, launch, unixuser.Owner{UID: os.Getuid()}, []string{expand("TMPDIR=TOP/tmp")})

	for _, c := range []struct {
		line, path string
		env        map[string]string
		want       error
	}{
		{line: "TOP/safe/tool /repos/acme https://host/a"},
		{line: "TOP/safe/alias"},
		{line: "TOP/docs/tool"},
		{line: "tool", path: "TOP/work:TOP/edits:TOP/safe"},
		{line: "tool", path: "TOP/work", want: action.ErrWritable},
		{line: "tool", path: "TOP/safe/dir", want: action.ErrWritable},
		{line: "in", path: "TOP/safe", want: action.ErrWritable},
		{line: "TOP/work/not-yet", want: action.ErrWritable},
		{line: "TOP/shared/tool", want: action.ErrWritable},
		{line: "TOP/edits/tool", want: action.ErrWritable},
		{line: "TOP/home/.fleet-cache/a/tool", want: action.ErrWritable},
		{line: "TOP/" + temporary + "/tool", want: action.ErrWritable},
		{line: "TOP/safe/via", want: action.ErrWritable},
		{line: "TOP/safe/script", want: action.ErrWritable},
		{line: "TOP/safe/tool TOP/work/post.py", want: action.ErrWritable},
		{line: "TOP/safe/tool --config=TOP/safe/dir/rc", want: action.ErrWritable},
		{line: "TOP/safe/tool", env: map[string]string{"LIBS": expand("/lib:TOP/edits")}, want: action.ErrWritable},
		{line: "/usr/bin/env A=1 in", path: "TOP/safe", want: action.ErrWritable},
		{line: "TOP/safe/by-env", path: "TOP/safe", want: action.ErrWritable},
		{line: "/bin/sh TOP/safe/plain"},
		{line: "/bin/sh TOP/safe/gone.sh", want: action.ErrMissing},
		{line: "/bin/sh scripts/post.sh", want: action.ErrMissing},
		{line: "TOP/safe/plain", want: action.ErrMissing},
		{line: "TOP/safe/loop", want: action.ErrMissing},
		{line: "./tool", want: action.ErrMissing},
		{line: "gone", path: "TOP/safe", want: action.ErrMissing},
	} {
		command := commandOf(strings.Fields(expand(c.line))...)
		command.Env = c.env
		host.Environ = []string{"PATH=" + expand(c.path)}
		program, err := host.FindProgram(command)
		if !errors.Is(err, c.want) || (c.path != "" && err == nil && program != top+"/safe/tool") {
			t.Errorf("%s with the PATH %q gives %q and %v, want %v", c.line, c.path, program, err, c.want)
		}
		if result := prepare(t, command, nil).Run(t.Context(), host, patience); result.OK != (c.want == nil) {
			t.Errorf("running %s gives %+v", c.line, result)
		}
	}
}
