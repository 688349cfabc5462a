package server

import (
	"fmt"
	"io"
	"net"
	"os"
)

// bridgeCommand is the first argument with which Claude Code starts this executable.
const bridgeCommand = "__actions"

// BridgeCommand returns the program and arguments of a bridge to the run that listens at an address.
// No argument is a secret.
func BridgeCommand(address, keyFile string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find fleet's own program: %w", err)
	}
	return []string{self, bridgeCommand, address, keyFile}, nil
}

// BridgeIfAsked returns at once, unless this process was started by a [BridgeCommand]. Then it never returns.
func BridgeIfAsked() {
	if len(os.Args) != 4 || os.Args[1] != bridgeCommand {
		return
	}
	if err := bridge(os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "error: cannot reach the actions of this run:", err)
		os.Exit(2)
	}
	os.Exit(0)
}

// bridge joins the standard input and output to the run's socket, until the server hangs up.
func bridge(address, keyFile string) error {
	connection, err := Dial(address, keyFile)
	if err != nil {
		return err
	}
	defer connection.Close()
	go func() {
		// If the connection fails, so does the copy in the other direction.
		_, _ = io.Copy(connection, os.Stdin)
		_ = connection.CloseWrite()
	}()
	_, err = io.Copy(os.Stdout, connection)
	return err
}

// Dial connects to a [Listener], and sends it the key in keyFile.
func Dial(address, keyFile string) (*net.UnixConn, error) {
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, err
	}
	if _, err := connection.Write(key); err != nil {
		connection.Close()
		return nil, err
	}
	return connection, nil
}
