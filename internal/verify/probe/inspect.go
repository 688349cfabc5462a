package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Source is a build's name for the place that a setting came from.
type Source string

// The sources that are settings files. Builds know others.
const (
	UserSettings    Source = "userSettings"
	ProjectSettings Source = "projectSettings"
	LocalSettings   Source = "localSettings"
	FlagSettings    Source = "flagSettings"
	ManagedSettings Source = "policySettings"
)

// Rule is a permission rule that a build has loaded.
type Rule struct {
	Behavior string `json:"behavior"` // allow, deny or ask
	Source   Source `json:"source"`
	// Text is the build's spelling, which need not be the file's.
	Text string `json:"rule"`
	// Ignored is set if managed settings keep the rule from counting.
	Ignored bool `json:"notInEffect"`
}

// FileError is a build's complaint about a settings file.
type FileError struct {
	File    string `json:"file"`
	Key     string `json:"path"`
	Message string `json:"message"`
}

// Permissions is what a build made of the rules that it found.
type Permissions struct {
	Rules  []Rule      `json:"rules"`
	Errors []FileError `json:"errors"`
}

// Layer is the settings that a build took from one source.
type Layer struct {
	Source   Source          `json:"source"`
	Settings json.RawMessage `json:"settings"`
}

// Version returns the build's version.
func (s *Session) Version(ctx context.Context) (string, error) {
	return ask[string](ctx, s, "get_binary_version", "version")
}

// Permissions returns the rules that the build has loaded.
func (s *Session) Permissions(ctx context.Context) (Permissions, error) {
	return ask[Permissions](ctx, s, "list_permission_rules", "state")
}

// Layers returns the settings that the build has loaded, weakest source first.
// A file that it dropped is absent.
func (s *Session) Layers(ctx context.Context) ([]Layer, error) {
	return ask[[]Layer](ctx, s, "get_settings", "sources")
}

// AddSettings merges settings into those that were given through --settings.
func (s *Session) AddSettings(ctx context.Context, settings any) error {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return fmt.Errorf("encoding settings: %w", err)
	}
	_, err = s.control(ctx, control{Subtype: "apply_flag_settings", Settings: encoded})
	return err
}

// ask makes a control request and returns one field of the answer. A field that
// is absent is an error, so that a renamed one never reads as "nothing there".
func ask[T any](ctx context.Context, s *Session, subtype, field string) (value T, err error) {
	body, err := s.control(ctx, control{Subtype: subtype})
	if err != nil {
		return value, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields[field], &value) != nil {
		return value, s.named(fmt.Errorf("%w: its answer to %s has no usable %q", ErrProtocol, subtype, field))
	}
	return value, nil
}

func (s *Session) control(ctx context.Context, request control) (json.RawMessage, error) {
	id := s.nextID("request_")
	s.build.send(input{Type: "control_request", RequestID: id, Request: &request})
	if err := s.until(ctx, func() bool { return s.response.RequestID == id }); err != nil {
		return nil, err
	}
	if s.response.Subtype != "success" {
		return nil, s.named(fmt.Errorf("%w: it refused %s: %s", ErrProtocol, request.Subtype, s.response.Error))
	}
	return s.response.Response, nil
}

// awaitServers waits for the build to connect to the stub MCP servers. On a busy
// machine it would otherwise begin without their tools, which looks like a deny.
func (s *Session) awaitServers(ctx context.Context) error {
	type server struct{ Name, Status string }
	for len(s.launch.Servers) > 0 {
		servers, err := ask[[]server](ctx, s, "mcp_status", "mcpServers")
		if err != nil {
			return err
		}
		unready := slices.IndexFunc(servers, func(s server) bool { return s.Status != "connected" })
		if unready < 0 {
			break
		}
		if server := servers[unready]; server.Status != "pending" {
			err := fmt.Errorf("did not connect to the stub of the MCP server %s: %s", server.Name, server.Status)
			return s.named(err)
		}
		time.Sleep(20 * time.Millisecond) // The build gives up on a server by itself.
	}
	return nil
}
