package confine

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// InstallHint says what to do when the sandbox's programs are missing.
const InstallHint = "install bubblewrap and socat, as with apt install bubblewrap socat"

// MissingPrograms returns those of the sandbox's programs that are not on PATH. macOS needs none.
func MissingPrograms() []string {
	return slices.DeleteFunc([]string{"bwrap", "socat"}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || runtime.GOOS != "linux"
	})
}

// maxTempDirLength is the longest temporary folder that has room for the names of the sandbox's sockets. The path of a
// socket holds 107 bytes, and the longest name takes 35 of them.
const maxTempDirLength = 72

// CheckTempDir returns an error if the temporary folder is so long that the sandbox could start no command.
func (env Environment) CheckTempDir() error {
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		if env[name] == "" {
			continue
		}
		if len(filepath.Clean(env[name])) <= maxTempDirLength {
			return nil
		}
		return diag.Errorf("%s is too long for the sockets that the sandbox keeps there", name).
			Hintf("set %s to a path of at most %d bytes", name, maxTempDirLength)
	}
	return nil
}

// trialTimeout is far more than bubblewrap needs to start an empty command.
const trialTimeout = 30 * time.Second

// TryNamespaces has bubblewrap make the namespaces that each confined command needs. Claude Code starts
// without them, and every command then fails. Root tries as the given user, and anyone else as themselves.
func TryNamespaces(ctx context.Context, user unixuser.Owner) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--die-with-parent",
		"--ro-bind", "/", "/", "--dev", "/dev", "/bin/sh", "-c", ":")
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	if os.Geteuid() == 0 && !user.IsSelf() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: unixuser.Credential(&user)}
	}
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return namespaceProblem("/proc/sys", cmp.Or(said, err.Error()))
}

// namespaceSwitch is a setting of the kernel that can forbid user namespaces.
type namespaceSwitch struct {
	name string
	// forbids is the value that does so.
	forbids string
	cause   string
	hint    string
}

var namespaceSwitches = []namespaceSwitch{
	{
		name:    "user.max_user_namespaces",
		forbids: "0",
		cause:   "the kernel allows no user namespaces",
		hint:    "raise the limit, as with sysctl -w user.max_user_namespaces=15000",
	},
	{
		name:    "kernel.unprivileged_userns_clone",
		forbids: "0",
		cause:   "the kernel does not allow unprivileged user namespaces",
		hint:    "allow them with sysctl -w kernel.unprivileged_userns_clone=1",
	},
	{
		name:    "kernel.apparmor_restrict_unprivileged_userns",
		forbids: "1",
		cause:   "AppArmor restricts unprivileged user namespaces",
		hint:    "give bwrap an AppArmor profile that has the rule userns, and load it with apparmor_parser",
	},
}

// namespaceProblem names the cause of what bubblewrap said, by the kernel's settings in sysctlDir.
func namespaceProblem(sysctlDir, said string) error {
	for _, setting := range namespaceSwitches {
		value, err := os.ReadFile(filepath.Join(sysctlDir, strings.ReplaceAll(setting.name, ".", "/")))
		if err == nil && strings.TrimSpace(string(value)) == setting.forbids {
			return diag.Errorf("%s (%s is %s; %s)", setting.cause, setting.name, setting.forbids, said).
				Hintf("%s", setting.hint)
		}
	}
	return diag.Errorf("bubblewrap cannot make user namespaces on this host (%s)", said).
		Hintf("allow unprivileged user namespaces; a container's seccomp profile, AppArmor, " +
			"or a systemd unit's RestrictNamespaces= can forbid them")
}
