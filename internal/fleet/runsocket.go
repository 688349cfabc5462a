package fleet

import "fleet/internal/action/server"

// listen opens one of the sockets of a registered run. They share one key.
func (r *Run) listen(address string) (*server.Listener, error) {
	listener, err := server.Listen(address)
	if err != nil {
		return nil, err
	}
	if r.socketKey != "" {
		listener.Key = r.socketKey
		return listener, nil
	}
	if err := r.live.WriteKey(listener.Key); err != nil {
		listener.Close()
		return nil, err
	}
	r.socketKey = listener.Key
	return listener, nil
}
