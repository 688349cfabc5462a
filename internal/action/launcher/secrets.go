package launcher

import (
	"encoding/json"
	"io"

	"fleet/internal/secret"
)

// maxRequest is far more than a server's name takes.
const maxRequest = 4 << 10

// Secrets is the run's side of a launch. It hands a launcher the secrets of its server, and no others.
type Secrets struct {
	Values secret.Values
	// ByServer gives, for each server, the name of the secret in each of its variables.
	ByServer map[string]map[string]string
}

// grant is one variable of a server that holds a secret.
type grant struct {
	Variable string `json:"variable"`
	Secret   string `json:"secret"`
	Value    string `json:"value"`
}

// Serve answers one launcher. The caller has made sure that the run started it.
func (s Secrets) Serve(connection io.ReadWriteCloser) {
	var server string
	if json.NewDecoder(io.LimitReader(connection, maxRequest)).Decode(&server) != nil {
		return
	}
	var grants []grant
	for variable, name := range s.ByServer[server] {
		value, _ := s.Values.Get(name) // A run does not start without it.
		grants = append(grants, grant{Variable: variable, Secret: name, Value: value})
	}
	_ = json.NewEncoder(connection).Encode(grants) //nolint:errchkjson // The launcher reports a failure.
}
