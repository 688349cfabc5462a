package server

import "golang.org/x/sys/unix"

// socketPrefix makes the socket abstract. It then leaves no file, and belongs to a network namespace,
// which the sandbox does not share.
const socketPrefix = "@fleet-actions-"

func peerOf(socket int) (peer, error) {
	credentials, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	return peer{pid: int(credentials.Pid), uid: int(credentials.Uid)}, nil
}
