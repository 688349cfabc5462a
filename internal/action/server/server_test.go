package server_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"fleet/internal/action"
	"fleet/internal/action/server"
	"fleet/internal/policy"
)

// host does what a call's parameter "do" says, and keeps what it was told.
type host struct {
	hanging chan struct{}

	mutex   sync.Mutex
	ended   []bool
	refused []string
}

func (h *host) Begin(server.Call) (func(bool), error) {
	return func(ok bool) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.ended = append(h.ended, ok)
	}, nil
}

func (h *host) Current(offered policy.Action) (policy.Action, error) { return offered, nil }

func (h *host) Perform(ctx context.Context, _ policy.Action, params map[string]string) (action.Result, error) {
	switch params["do"] {
	case "refuse":
		return action.Result{}, action.Refusef("the value is wrong")
	case "fail":
		return action.Result{Text: "failed"}, nil
	case "hang":
		close(h.hanging)
		<-ctx.Done()
		return action.Result{Text: "killed"}, nil
	}
	return action.Result{Text: "done", OK: true}, nil
}

func (h *host) Refused(call server.Call, reason string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.refused = append(h.refused, call.Name+": "+reason)
}

// served is a server on a real socket.
type served struct {
	*testing.T
	host     *host
	server   *server.Server
	listener *server.Listener
	address  string
}

// serve offers the action "comment", for which ownPID is the run's only process.
func serve(t *testing.T, maxCalls, ownPID int) *served {
	t.Helper()
	s := &served{T: t, host: &host{hanging: make(chan struct{})}, address: server.Address(rand.Text())}
	comment := policy.Action{Name: "comment", MaxCalls: maxCalls, Command: &policy.CommandAction{}}
	s.server = server.New(s.host, []policy.Action{comment})
	t.Cleanup(s.server.Close)
	var err error
	if s.listener, err = server.Listen(s.address); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.listener.Close)
	go s.listener.Accept(s.server, func(pid int) bool { return pid == ownPID })
	return s
}

func (s *served) connect(key string) (*mcp.ClientSession, error) {
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: s.address})
	if err != nil {
		return nil, err
	}
	s.Cleanup(func() { _ = connection.Close() }) // The server may have hung up.
	if _, err := io.WriteString(connection, key); err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	return client.Connect(s.Context(), &mcp.IOTransport{Reader: connection, Writer: connection}, nil)
}

// call makes one call on a connection of its own, and returns its text or its error's.
func (s *served) call(name string, do any) string {
	session, err := s.connect(s.listener.Key)
	if err != nil {
		return err.Error()
	}
	result, err := session.CallTool(s.Context(), &mcp.CallToolParams{Name: name, Arguments: map[string]any{"do": do}})
	if err != nil {
		return err.Error()
	}
	text, _ := result.Content[0].(*mcp.TextContent)
	if result.IsError == (text.Text == "done") {
		s.Errorf("%q has IsError %v", text.Text, result.IsError)
	}
	return text.Text
}

func TestMaxCallsHoldsOverParallelCallsAndConnections(t *testing.T) {
	s := serve(t, 3, os.Getpid())
	var calls sync.WaitGroup
	var done atomic.Int32
	for range 20 {
		calls.Go(func() { s.call("comment", "refuse") })
		calls.Go(func() {
			if s.call("comment", "work") == "done" {
				done.Add(1)
			}
		})
	}
	calls.Wait()
	s.server.Close()
	if done.Load() != 3 || len(s.host.refused) != 37 || len(s.host.ended) != 40 {
		t.Errorf("%d ran, %d were refused and %d recorded", done.Load(), len(s.host.refused), len(s.host.ended))
	}
}

func TestACallThatFailedCountsAndOneThatWasRefusedDoesNot(t *testing.T) {
	s := serve(t, 1, os.Getpid())
	for _, row := range []struct {
		name, want string
		do         any
	}{
		{name: "deploy", do: "work", want: `fleet refused this call: this role has no action "deploy"`},
		{name: "comment", do: []string{"work"}, want: "each parameter must be a string"},
		{name: "comment", do: "refuse", want: "the value is wrong"},
		{name: "comment", do: "fail", want: "failed"},
		{name: "comment", do: "work", want: "comment has had its 1 call for this run"},
	} {
		if got := s.call(row.name, row.do); !strings.Contains(got, row.want) {
			t.Errorf("%+v: got %q", row, got)
		}
	}
	s.server.Close()
	if len(s.host.refused) != 4 || len(s.host.ended) != 5 || slices.Contains(s.host.ended, true) {
		t.Errorf("refused %q, and recorded %v", s.host.refused, s.host.ended)
	}
}

func TestCloseInterruptsACallAndWaitsForItsRecord(t *testing.T) {
	s := serve(t, 0, os.Getpid())
	var calls sync.WaitGroup
	calls.Go(func() { s.call("comment", "hang") })
	<-s.host.hanging
	s.server.Close()
	if !slices.Equal(s.host.ended, []bool{false}) {
		t.Errorf("recorded %v", s.host.ended)
	}
	calls.Wait()
	if got := s.call("comment", "work"); got == "done" {
		t.Error("an action ran after Close")
	}
}

func TestAConnectionNeedsBothTheKeyAndAProcessOfTheRun(t *testing.T) {
	own := serve(t, 0, os.Getpid())
	other := serve(t, 0, os.Getppid())
	if _, err := own.connect(other.listener.Key); err == nil || own.listener.WasUsed() {
		t.Error("another run's key was admitted")
	}
	if _, err := other.connect(other.listener.Key); err == nil || other.listener.WasUsed() {
		t.Error("a process outside the run was admitted")
	}
	if _, err := own.connect(own.listener.Key); err != nil || !own.listener.WasUsed() {
		t.Errorf("the run's own process was not admitted: %v", err)
	}
}
