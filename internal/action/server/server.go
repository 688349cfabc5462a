// Package server serves a role's actions to Claude Code as MCP tools.
//
// The server lives in fleet run, which alone holds the secrets and so counts the calls of the whole run. Claude Code
// starts a bridge as it would any server, and the bridge joins its input and output to the run's [Listener].
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"fleet/internal/action"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// toolUseKey is the key of a request's metadata under which Claude Code gives the ID that its transcript has.
const toolUseKey = "claudecode/toolUseId"

// Call is one call of a tool, which need not be an action of the role.
type Call struct {
	Name string
	// ID is the call's tool_use_id, if the client gave one.
	ID string
}

// Host is the run on whose behalf a [Server] works. Its methods are called concurrently.
type Host interface {
	// Begin notes a call that has come in. The server calls end once, with whether the call succeeded.
	// An error refuses the call.
	Begin(call Call) (end func(ok bool), err error)
	// Current returns an offered action with the limits that hold now. An error refuses the call.
	Current(offered policy.Action) (policy.Action, error)
	// Perform runs an action. An error means that it did not run, and tells the agent why.
	Perform(ctx context.Context, wanted policy.Action, params map[string]string) (action.Result, error)
	// Refused reports a call that did not run.
	Refused(call Call, reason string)
}

// Server offers a fixed list of actions, and holds each to its max_calls over all connections.
type Server struct {
	host  Host
	tools map[string]*tool
	mcp   *mcp.Server
	// lifetime ends with [Server.Close].
	lifetime context.Context
	end      context.CancelFunc
	// inFlight is held for reading by each call.
	inFlight sync.RWMutex
}

// tool is an action and its count. Its calls take turns, so one that is refused never holds another's place.
type tool struct {
	policy.Action
	turn sync.Mutex
	ran  int
}

// New returns a server of the given actions.
func New(host Host, actions []policy.Action) *Server {
	s := &Server{host: host, tools: map[string]*tool{}}
	s.lifetime, s.end = context.WithCancel(context.Background())
	options := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: policy.ActionServer, Version: "1"}, options)
	for _, offered := range actions {
		s.tools[offered.Name] = &tool{Action: offered}
		s.mcp.AddTool(describe(offered), s.handle)
	}
	s.mcp.AddReceivingMiddleware(s.catchUnlisted)
	return s
}

// catchUnlisted takes the calls of unknown tools, which the SDK would turn down without a record.
func (s *Server) catchUnlisted(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, isCall := request.(*mcp.CallToolRequest); isCall && s.tools[call.Params.Name] == nil {
			return s.handle(ctx, call)
		}
		return next(ctx, method, request)
	}
}

// Serve speaks MCP on a connection until the client or the server is closed.
func (s *Server) Serve(connection io.ReadWriteCloser) {
	defer connection.Close()
	// Claude Code reports a connection that fails, and makes another.
	_ = s.mcp.Run(s.lifetime, &mcp.IOTransport{Reader: connection, Writer: connection})
}

// Close interrupts the calls in flight, and returns once they have ended. No action runs after that.
func (s *Server) Close() {
	s.end()
	s.inFlight.Lock()
	defer s.inFlight.Unlock()
}

func (s *Server) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.inFlight.RLock()
	defer s.inFlight.RUnlock()
	if err := s.lifetime.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(s.lifetime, cancel)
	defer stopWatching()

	id, _ := request.Params.Meta[toolUseKey].(string)
	call := Call{Name: request.Params.Name, ID: id}
	result, err := s.record(ctx, call, request.Params.Arguments)
	if err != nil {
		s.host.Refused(call, err.Error())
		result = action.Result{Text: "fleet refused this call: " + err.Error()}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: !result.OK}, nil
}

// record makes a call, and has the host note its start and its end.
func (s *Server) record(ctx context.Context, call Call, arguments json.RawMessage) (action.Result, error) {
	end, err := s.host.Begin(call)
	if err != nil {
		return action.Result{}, err
	}
	result, err := s.perform(ctx, call.Name, arguments)
	end(err == nil && result.OK)
	return result, err
}

// perform returns an error if the action did not run.
func (s *Server) perform(ctx context.Context, name string, arguments json.RawMessage) (action.Result, error) {
	called := s.tools[name]
	if called == nil {
		return action.Result{}, fmt.Errorf("this role has no action %q", name)
	}
	var params map[string]string
	if len(arguments) > 0 && json.Unmarshal(arguments, &params) != nil {
		return action.Result{}, errors.New("each parameter must be a string")
	}
	called.turn.Lock()
	defer called.turn.Unlock()
	if ctx.Err() != nil {
		return action.Result{Text: "The call was interrupted before it began."}, nil
	}
	current, err := s.host.Current(called.Action)
	if err != nil {
		return action.Result{}, err
	}
	if current.MaxCalls > 0 && called.ran >= current.MaxCalls {
		return action.Result{}, fmt.Errorf("%s has had its %s for this run", name, diag.Count(current.MaxCalls, "call"))
	}
	result, err := s.host.Perform(ctx, current, params)
	if err == nil {
		called.ran++
	}
	return result, err
}
