package push_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"fleet/internal/action"
	"fleet/internal/action/push"
	"fleet/internal/policy"
)

// hungRemoteVar makes the test's program push to that address, from the current folder.
const hungRemoteVar = "PUSH_TEST_HUNG_REMOTE"

func TestGitEndsWhenTheProcessThatPushesIsKilled(t *testing.T) {
	if address := os.Getenv(hungRemoteVar); address != "" {
		pushFromCurrentFolder(t, address)
		return
	}
	t.Parallel()
	w := newWorld(t)
	asked := make(chan *http.Request, 1)
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked <- request
		<-request.Context().Done()
	}))
	defer hung.Close()
	defer hung.CloseClientConnections()

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pusher := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	pusher.Dir = w.path("clone")
	pusher.Env = []string{"PATH=" + os.Getenv("PATH"), hungRemoteVar + "=" + hung.URL + "/shop.git"}
	if err := pusher.Start(); err != nil {
		t.Fatal(err)
	}
	deadline := time.After(2 * time.Minute)
	var request *http.Request
	select {
	case request = <-asked:
	case <-deadline:
		t.Fatal("git never asked the remote")
	}
	if err := pusher.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = pusher.Wait() // It was killed.
	select {
	case <-request.Context().Done():
	case <-deadline:
		t.Error("git is still connected")
	}
}

func pushFromCurrentFolder(t *testing.T, address string) {
	t.Helper()
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	pusher := push.Pusher{
		Action:   policy.PushAction{URL: address, Base: "main", Branches: []string{"agent/*"}},
		Checkout: checkout,
		Host:     action.Host{Environ: os.Environ()},
		Store:    checkout + "-store",
	}
	result, err := pusher.Push(t.Context(), "agent/x")
	t.Fatalf("the push ended by itself, with %+v and %v", result, err)
}
