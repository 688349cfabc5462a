package server

import "golang.org/x/sys/unix"

// socketPrefix is short enough for a socket's path, and in a folder that the sandbox cannot write.
const socketPrefix = "/var/tmp/fleet-actions-"

func peerOf(socket int) (peer, error) {
	credentials, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return peer{pid: pid, uid: int(credentials.Uid)}, err
}
