// Package unixuser answers questions about Unix users.
package unixuser

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"time"

	"fleet/internal/parallel"
)

// Owner is the user and group that a file belongs to.
type Owner struct{ UID, GID int }

// OwnerOf returns the owner of the file that info describes.
func OwnerOf(info fs.FileInfo) Owner {
	st := info.Sys().(*syscall.Stat_t) //nolint:forcetypeassert // So on every Unix.
	return Owner{UID: int(st.Uid), GID: int(st.Gid)}
}

// IsSelf reports whether o is the user who runs fleet.
func (o Owner) IsSelf() bool { return o.UID == self }

var self = os.Geteuid()

// IsRoot reports whether fleet runs as root, and so can act for other users.
func IsRoot() bool { return self == 0 }

// Account is an entry of the account database.
type Account struct {
	Owner
	Name, Home string
}

type lookupResult struct {
	account Account
	err     error
}

// A large fleet names the same few users again and again.
var lookups parallel.Memo[string, lookupResult]

// Lookup finds an account by its name or its number.
func Lookup(name string) (Account, error) {
	f := lookups.Get(name, func(name string) lookupResult {
		a, err := lookup(name)
		return lookupResult{account: a, err: err}
	})
	return f.account, f.err
}

func lookup(name string) (Account, error) {
	find := user.Lookup
	if _, err := strconv.Atoi(name); err == nil {
		find = user.LookupId
	}
	u, err := find(name)
	if err != nil {
		u, err = askNSS(name)
	}
	if err != nil {
		return Account{}, fmt.Errorf("no account %q on this host", name)
	}
	a := Account{Name: u.Username, Home: u.HomeDir}
	if _, err := fmt.Sscan(u.Uid+" "+u.Gid, &a.UID, &a.GID); err != nil {
		return Account{}, fmt.Errorf("account %q: %w", name, err)
	}
	return a, nil
}

// askNSS finds an account that only a service such as LDAP knows. Without cgo, package user reads only /etc/passwd.
func askNSS(name string) (*user.User, error) {
	out, err := output("getent", "passwd", "--", name)
	fields := strings.Split(strings.TrimSpace(out), ":")
	if err != nil || len(fields) < 6 {
		return nil, user.UnknownUserError(name)
	}
	return &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], HomeDir: fields[5]}, nil
}

func output(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, program, args...).Output()
	return string(out), err
}

// Groups returns the groups that a login gives uid. If they cannot be told it
// returns none, which grants least.
func Groups(uid int) (groups []uint32) {
	account, err := Lookup(strconv.Itoa(uid))
	if err != nil {
		return nil
	}
	ids, _ := output("id", "-G", "--", account.Name)
	for id := range strings.FieldsSeq(ids) {
		if gid, err := strconv.ParseUint(id, 10, 32); err == nil {
			groups = append(groups, uint32(gid))
		}
	}
	return groups
}

// Credential returns what starts a process as o, or nil if o is nil.
func Credential(o *Owner) *syscall.Credential {
	if o == nil {
		return nil
	}
	return &syscall.Credential{Uid: uint32(o.UID), Gid: uint32(o.GID), Groups: Groups(o.UID)}
}

// Operator names the person who runs fleet, seeing through sudo.
func Operator() string {
	name := strconv.Itoa(self)
	if a, err := Lookup(name); err == nil {
		name = a.Name
	}
	if through := os.Getenv("SUDO_USER"); through != "" && through != name {
		return through + " as " + name
	}
	return name
}
