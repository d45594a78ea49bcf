package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/apitest"
)

type ingested struct {
	status         int
	body, location string
	replayed       bool
}

func (e environment) ingest(t *testing.T, key string) ingested {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, e.get("LETSREALTY_API_URL")+"/v1/leads:ingest",
		strings.NewReader(apitest.OwnersBody))
	r.Header = http.Header{
		"Authorization":   {"Bearer " + e.get("LETSREALTY_API_KEY")},
		"Content-Type":    {"application/json"},
		"Idempotency-Key": {key},
	}
	res, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	text, _ := io.ReadAll(res.Body)
	return ingested{
		status: res.StatusCode, body: string(text),
		location: res.Header.Get("Location"), replayed: res.Header.Get("Idempotent-Replayed") == "true",
	}
}

func TestDataSurvivesAKillAndServesOneProcess(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	var first ingested
	for restart := range 3 {
		cmd := command(t, nil, "dev", "--addr", "127.0.0.1:0", "--dynamodb-addr", "127.0.0.1:0", "--env-file",
			"new/dev.env", "--data", data)
		env := awaitDev(t, cmd)
		got := env.ingest(t, "k")
		if restart == 0 {
			first = got
		} else if got.body != first.body || !got.replayed {
			t.Errorf("after restart %d the response was not replayed: %+v", restart, got)
		}
		got = env.ingest(t, strings.Repeat("n", restart+1))
		if got.status != http.StatusOK || got.location != first.location {
			t.Errorf("after restart %d the person is not known: %+v", restart, got)
		}
		out, err := command(t, nil, "dev", "--data", data).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "is using this folder") {
			t.Errorf("a second process gave %v: %s", err, out)
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}

func TestWhatIsMissingIsNamedWithItsCure(t *testing.T) {
	t.Parallel()
	// Port 1 on the loopback refuses connections, and the empty home has no AWS files.
	const noEngine = "http://127.0.0.1:1"
	keys, home := "LETSREALTY_KEYS_TABLE=KeysTable", "HOME="+t.TempDir()
	for _, c := range []struct {
		env  []string
		args string
		want string
	}{
		{args: "dev --addr 127.0.0.1:0 --dynamodb-endpoint " + noEngine, want: "no DynamoDB engine answers at " + noEngine},
		{args: "dev --data d --dynamodb-endpoint " + noEngine, want: "--data is for the embedded engine"},
		{env: []string{keys, "AWS_ENDPOINT_URL_DYNAMODB=" + noEngine}, args: "agencies list", want: "start one with `make run`"},
		{env: []string{home}, args: "agencies list --stack shop", want: "set AWS_REGION"},
		{env: []string{home, "AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=" + noEngine}, args: "agencies list --stack shop", want: "no usable AWS credentials: set AWS_PROFILE"},
	} {
		out, err := command(t, c.env, strings.Fields(c.args)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), c.want) || strings.Count(string(out), "\n") != 1 {
			t.Errorf("%s: got %v, want %q in one line: %s", c.args, err, c.want, out)
		}
	}
}
