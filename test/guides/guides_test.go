// Package guides_test runs the examples of the callers' guides against `letsrealty dev`.
//
// It sends each curl command of an sh block, and compares the response with the http block that follows. A further
// http block stands for the same command sent again, and an http block that begins with POST stands for a webhook.
package guides_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/testkit/repo"
)

// receiverInGuide is the URL of the guides' webhook receiver. The test's own receiver takes its place.
const receiverInGuide = "http://127.0.0.1:4000"

var codeBlock = regexp.MustCompile("(?ms)^```(sh|http)\n(.*?)^```$")

func TestTheGuidesExamplesGiveTheResponsesThatTheyShow(t *testing.T) {
	for _, name := range []string{"docs/guide.md", "docs/guia.md"} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(repo.Path(name))
			if err != nil {
				t.Fatal(err)
			}
			r := newReader(t)
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				if block[1] == "sh" {
					r.paste(block[2])
				} else {
					r.expect(parseMessage(block[2]))
				}
			}
			commands := strings.Count(string(text), "\ncurl ")
			if commands == 0 || r.commandsRun != commands || r.webhooksSeen == 0 {
				t.Errorf("ran %d of %d curl commands, and saw %d webhooks", r.commandsRun, commands, r.webhooksSeen)
			}
		})
	}
}

// A reader follows a guide from top to bottom.
type reader struct {
	t         *testing.T
	variables map[string]string
	samples   samples
	webhooks  chan message
	// command is the last curl command that was pasted, and isNew is true until it has been run.
	command curlCommand
	isNew   bool

	commandsRun, webhooksSeen int
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, variables: startDev(t), webhooks: make(chan message, 10)}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		firstLine := request.Method + " " + request.URL.Path + " " + request.Proto
		r.webhooks <- message{firstLine: firstLine, header: request.Header, body: string(body)}
	}))
	t.Cleanup(receiver.Close)
	r.samples = samples{receiverInGuide: receiver.URL}
	return r
}

// startDev returns the variables in the env file of a new local server.
func startDev(t *testing.T) map[string]string {
	options := dev.Options{
		Addr:         "127.0.0.1:0",
		DynamoDBAddr: "127.0.0.1:0",
		EnvFile:      filepath.Join(t.TempDir(), "dev.env"),
	}
	welcome, out := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		out.CloseWithError(dev.Run(t.Context(), options, out, io.Discard))
	}()
	t.Cleanup(func() { <-stopped })
	// The server prints its welcome once it has written the env file.
	_, startErr := welcome.Read(make([]byte, 1))
	_ = welcome.Close()
	text, err := os.ReadFile(options.EnvFile)
	if err := errors.Join(startErr, err); err != nil {
		t.Fatal(err)
	}
	variables := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "export ")), "=")
		variables[name] = value
	}
	return variables
}

// paste reads an sh block. It sets the variables that hold ids, and remembers the curl command. It skips other commands.
func (r *reader) paste(script string) {
	script = strings.ReplaceAll(script, receiverInGuide, r.samples[receiverInGuide])
	for _, assignment := range regexp.MustCompile(`(?m)^([A-Z]+)=(\S+)`).FindAllStringSubmatch(script, -1) {
		id, ok := r.samples[assignment[2]]
		if !ok {
			r.t.Fatalf("no earlier response shows %s", assignment[2])
		}
		r.variables[assignment[1]] = id
	}
	if _, arguments, ok := strings.Cut("\n"+script, "\ncurl "); ok {
		command, err := parseCurl(arguments, r.variables)
		if err != nil {
			r.t.Fatalf("%v in:\n%s", err, script)
		}
		r.command = command
		r.isNew = true
	}
}

// expect compares an http block with what the server sends.
func (r *reader) expect(want message) {
	var got message
	if strings.HasPrefix(want.firstLine, "POST ") {
		got = r.nextWebhook()
	} else {
		got = r.run(want)
	}
	for _, difference := range r.samples.compare(want, got) {
		r.t.Errorf("%s %s: %s\nThe server sent %s", r.command.method, r.command.url, difference, got.body)
	}
}

// run sends the last command. If the guide shows a 429, it sends it until it is refused. After any other 429 it waits
// and tries again, since the test is much quicker than a person.
func (r *reader) run(want message) (got message) {
	if r.isNew {
		r.commandsRun++
		r.isNew = false
	}
	wantsRefusal := strings.Contains(want.firstLine, "429")
	for range 100 {
		var err error
		got, err = r.command.send(r.t.Context())
		if err != nil {
			r.t.Fatal(err)
		}
		if strings.Contains(got.firstLine, "429") == wantsRefusal {
			break
		}
		seconds, _ := strconv.Atoi(got.header.Get("Retry-After"))
		time.Sleep(time.Duration(seconds) * time.Second)
	}
	return got
}

// nextWebhook waits for a delivery, and verifies it with the secret that an earlier response showed.
func (r *reader) nextWebhook() message {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	select {
	case <-ctx.Done():
		r.t.Fatal("no webhook arrived")
		return message{}
	case got := <-r.webhooks:
		r.webhooksSeen++
		verifier, err := standardwebhooks.NewWebhook(r.samples.realValueWithPrefix("whsec_"))
		if err == nil {
			err = verifier.Verify([]byte(got.body), got.header)
		}
		if err != nil {
			r.t.Errorf("the webhook's signature: %v", err)
		}
		return got
	}
}
