package secret_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"fleet/internal/secret"
)

func TestASecretThatSpansLinesIsMaskedInAStream(t *testing.T) {
	const key = "{\n  \"id\": 7,\n\n  \"key\": \"dummy\"\n}"
	values := secret.NewValues(map[string]string{"key": key, "token": "dummy-token"})
	for text, want := range map[string]string{
		"the key is " + key + "\nnext\n":      "the key is [secret key]\nnext\n",
		strings.ReplaceAll(key, "\n", "\r\n"): "[secret key]",
		"ZHVtbXkt\ndG9rZW4=\n":                "[secret token]\n",
		"{\nno secret\n{":                     "{\nno secret\n{",
	} {
		var got strings.Builder
		if err := values.CopyMasked(&got, strings.NewReader(text)); err != nil || got.String() != want {
			t.Errorf("%q gives %q and %v, want %q", text, got.String(), err, want)
		}
	}
}

func TestAMessageIsPassedOnThoughItEndsLikeTheStartOfASecret(t *testing.T) {
	const message = "{\"id\": 1}\n"
	values := secret.NewValues(map[string]string{"odd": "}dummy"})
	input, server := io.Pipe()
	defer func() { _ = server.Close() }() // Closing a pipe cannot fail.
	client, output := io.Pipe()
	go func() { output.CloseWithError(values.CopyMasked(output, input)) }()
	if _, err := io.WriteString(server, message); err != nil {
		t.Fatal(err)
	}
	if got, err := bufio.NewReader(client).ReadString('\n'); got != message {
		t.Errorf("got %q and %v", got, err)
	}
}
