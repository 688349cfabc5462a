package server

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	// keyTimeout is how long a bridge may take to send the key.
	keyTimeout  = 30 * time.Second
	acceptRetry = 100 * time.Millisecond
)

// Listener is the socket of one run. It admits only a process of the same user, which the run started and which
// knows [Listener.Key]. On Linux the socket does not exist for a command in the sandbox.
type Listener struct {
	// Key is to be kept in a file that no command in the sandbox can read.
	Key string

	socket *net.UnixListener
	used   atomic.Bool
}

// Handler serves the connections that a [Listener] admits. The listener closes each one afterwards.
type Handler interface {
	Serve(connection io.ReadWriteCloser)
}

// peer is the process at the other end of a connection.
type peer struct{ pid, uid int }

// Address returns where the run with an ID listens.
func Address(run string) string { return socketPrefix + run }

// Listen opens the socket at an [Address].
func Listen(address string) (*Listener, error) {
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, err
	}
	return &Listener{Key: rand.Text(), socket: socket}, nil
}

// Accept hands each connection that it admits to the server, until the listener is closed.
// isOfRun reports whether a process is one that the run started.
func (l *Listener) Accept(server Handler, isOfRun func(pid int) bool) {
	for {
		connection, err := l.socket.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptRetry) // The process may be out of descriptors for a moment.
		case isFrom(connection, isOfRun):
			go l.serve(server, connection)
		default:
			connection.Close()
		}
	}
}

func (l *Listener) serve(server Handler, connection *net.UnixConn) {
	defer connection.Close()
	if l.sendsKey(connection) {
		l.used.Store(true)
		server.Serve(connection)
	}
}

// WasUsed reports whether a connection has been admitted.
func (l *Listener) WasUsed() bool { return l.used.Load() }

// Close closes the socket. Connections that were admitted end with the server.
func (l *Listener) Close() { _ = l.socket.Close() } // Nothing is written to a listening socket.

// isFrom asks the kernel who made a connection.
func isFrom(connection *net.UnixConn, isOfRun func(pid int) bool) bool {
	raw, err := connection.SyscallConn()
	if err != nil {
		return false
	}
	var caller peer
	var peerErr error
	err = raw.Control(func(descriptor uintptr) { caller, peerErr = peerOf(int(descriptor)) })
	return err == nil && peerErr == nil && caller.uid == os.Geteuid() && isOfRun(caller.pid)
}

func (l *Listener) sendsKey(connection *net.UnixConn) bool {
	if connection.SetReadDeadline(time.Now().Add(keyTimeout)) != nil {
		return false
	}
	sent := make([]byte, len(l.Key))
	if _, err := io.ReadFull(connection, sent); err != nil {
		return false
	}
	return subtle.ConstantTimeCompare(sent, []byte(l.Key)) == 1 && connection.SetReadDeadline(time.Time{}) == nil
}
