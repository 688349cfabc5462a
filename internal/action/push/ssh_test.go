package push_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"fleet/internal/action"
	"fleet/internal/verify/probe/probetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	return key, must(ssh.NewSignerFromKey(must(key, err)))
}

// serveSSH runs the commands of whoever has the user's key, and returns its address.
func serveSSH(t *testing.T, host ssh.Signer, user ssh.PublicKey) string {
	t.Helper()
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), user.Marshal()) {
				return nil, errors.New("the key is unknown")
			}
			return &ssh.Permissions{}, nil
		},
	}
	config.AddHostKey(host)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			if _, sessions, requests, err := ssh.NewServerConn(connection, config); err == nil {
				go ssh.DiscardRequests(requests)
				for session := range sessions {
					serveSession(t, session)
				}
			}
		}
	}()
	return listener.Addr().String()
}

// serveSession runs one command. Whatever goes wrong here shows as a push that fails.
func serveSession(t *testing.T, session ssh.NewChannel) {
	t.Helper()
	channel, requests, err := session.Accept()
	if err != nil {
		return
	}
	for request := range requests {
		var payload struct{ Command string }
		isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		if request.Reply(isCommand, nil) != nil || !isCommand {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", payload.Command)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		cmd.Stdout = channel
		stdin := must(cmd.StdinPipe())
		go func() {
			_, _ = io.Copy(stdin, channel)
			_ = stdin.Close()
		}()
		var exit struct{ Status uint32 }
		if cmd.Run() != nil {
			exit.Status = 1
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		_ = channel.Close()
	}
}

func TestAPushOverSSHUsesTheUsersKey(t *testing.T) {
	t.Parallel()
	probetest.Need(t, "ssh")
	w := newWorld(t)
	head := w.run("commit a; mkdir -p ../home/.ssh; git rev-parse HEAD")
	write := func(name, text string) {
		if err := os.WriteFile(w.path("home/.ssh/"+name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, host := newKey()
	key, user := newKey()
	address := serveSSH(t, host, user.PublicKey())
	write("key", string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "")))))
	write("config", fmt.Sprintf("IdentityFile %[1]s/key\nUserKnownHostsFile %[1]s/known_hosts\n", w.path("home/.ssh")))
	// Ssh finds the home in the user database, so it has to be led to the scratch one.
	w.pusher.Host.Environ = append(w.pusher.Host.Environ, `GIT_SSH_COMMAND=ssh -F "$HOME"/.ssh/config`)
	w.pusher.Action.URL = "ssh://git@" + address + w.path("served/shop.git")
	w.pusher.Action.Token = ""

	w.requireFailed("Host key verification failed")
	write("known_hosts", knownhosts.Line([]string{address}, host.PublicKey())+"\n")
	w.requirePushed(head)

	w.pusher.Host.CanWrite = func(path string) bool { return path == w.path("home/.ssh") }
	if err := w.pusher.RequireUsable(); !errors.Is(err, action.ErrWritable) {
		t.Errorf("got %v for a role that can write ssh's configuration", err)
	}
}
